#!/usr/bin/env bash
# Installs, upgrades or removes the SignTrack service.
set -euo pipefail

usage() {
    cat <<'TEXT'
usage: install.sh [--region CC] [--wheels DIR] [--can IFACE[:BITRATE]] [--gpu WHEEL] [--argus] [--root DIR]
       install.sh --uninstall [--purge] [--root DIR]

  --region CC    the ISO 3166-1 country, which gives round signs their unit
  --wheels DIR   install offline from this folder of wheels instead of from this checkout
  --can IFACE    bring this CAN interface up at boot (500000 bit/s unless given); name it in the config to use it
  --gpu WHEEL    use this onnxruntime-gpu wheel (a file, URL or requirement); upgrades remember it
  --argus        let the service have nvargus-daemon restarted when a CSI camera hangs
  --root DIR     put the files under DIR, and leave users and systemd alone
  --uninstall    remove the service; the config, the remembered limit and recordings stay unless --purge is given

Run it again to upgrade. PYTHON names the interpreter, python3 by default.
TEXT
}

fail() { echo "install.sh: $*" >&2; exit 1; }

region="" wheels="" can="" gpu="" argus="" root="" uninstall="" purge=""
while (($#)); do
    case $1 in
        --region | --wheels | --can | --gpu | --root) (($# > 1)) || fail "$1 needs a value"; printf -v "${1#--}" %s "$2"; shift ;;
        --argus | --uninstall | --purge) printf -v "${1#--}" yes ;;
        -h | --help) usage; exit ;;
        *) fail "unknown option $1; see --help" ;;
    esac
    shift
done
[[ -z $root ]] || root=$(realpath -m "$root")
[[ -n $root || $EUID -eq 0 ]] || fail "run this as root"
[[ -z $can || $can =~ ^[a-zA-Z0-9_]+(:[0-9]+)?$ ]] || fail "--can takes an interface and a bitrate, such as can0:500000"
[[ -z $wheels || -d $wheels ]] || fail "$wheels is not a folder"
[[ -z $purge || -n $uninstall ]] || fail "--purge goes with --uninstall"

umask 022
opt=$root/opt/signtrack etc=$root/etc/signtrack units=$root/etc/systemd/system
cache=$root/var/cache/signtrack state=$root/var/lib/signtrack launcher=$root/usr/local/bin/signtrack

systemd_runs() { [[ -z $root && -d /run/systemd/system ]]; }
enable() { systemctl --quiet --root "${root:-/}" enable "$@"; }
as_service() { if [[ -z $root ]]; then runuser -u signtrack -- "$@"; else "$@"; fi; }

remove() {
    if systemd_runs; then systemctl stop 'signtrack*'; fi
    if [[ -d $units ]]; then find "$units" -name 'signtrack*' \( -type f -o -type l \) -delete; fi
    rm -rf "$opt" "$cache" "$launcher"
    if systemd_runs; then systemctl daemon-reload; fi
    if [[ -n $purge ]]; then
        rm -rf "$etc" "$state"
        if [[ -z $root ]] && id signtrack &>/dev/null; then userdel signtrack; fi
        echo "SignTrack is removed."
    else
        echo "SignTrack is removed. Its config stays in $etc."
    fi
}

add_user() {
    for group in signtrack video render dialout; do groupadd --system --force "$group"; done
    id signtrack &>/dev/null || useradd --system --gid signtrack --no-create-home --home-dir "$state" --shell /usr/sbin/nologin signtrack
    usermod --append --groups video,render,dialout signtrack
}

# Each version gets a folder of its own, so that a failed upgrade leaves the running one whole.
build_release() {
    mkdir -p "$opt"
    release=$(mktemp -d "$opt/release.XXXXXX")
    trap 'rm -rf "$release" "$etc/config.toml.new"' EXIT
    chmod 755 "$release"
    "${PYTHON:-python3}" -m venv "$release" || fail "cannot make a virtual environment; install python3-venv"
    local pip=("$release/bin/pip" --quiet --disable-pip-version-check) index=() source
    source=$(dirname "$(realpath "$0")")/..
    if [[ -n $wheels ]]; then index=(--no-index --find-links "$wheels") source=signtrack; fi
    [[ -n $gpu || ! -f $opt/current/gpu-wheel ]] || gpu=$(<"$opt/current/gpu-wheel")
    [[ ! -f $gpu ]] || gpu=$(realpath "$gpu")
    local pins=()
    # JetPack 6's GPU wheel, the only one for Python 3.10, fails under NumPy 2.
    if [[ -n $gpu && $("$release/bin/python" -V) == "Python 3.10."* ]]; then pins=("numpy<2"); fi
    "${pip[@]}" install "${index[@]}" "$source" "${pins[@]}"
    if [[ -n $gpu ]]; then
        # Both packages write the same folder, so the CPU one must go first.
        "${pip[@]}" uninstall --yes onnxruntime
        "${pip[@]}" install "${index[@]}" "$gpu" "${pins[@]}"
        echo "$gpu" >"$release/gpu-wheel"
    fi
    shipped=$("$release/bin/python" -I -c 'from edge_app.assets import SYSTEMD; print(SYSTEMD)')
}

draft_config() {
    mkdir -p "$etc"
    local draft=$etc/config.toml.new
    # A camera URL in it may hold a password.
    if [[ -f $etc/config.toml ]]; then install -m 640 "$etc/config.toml" "$draft"; else install -m 640 "$shipped/config.toml" "$draft"; fi
    [[ -n $root ]] || chgrp signtrack "$draft"
    "$release/bin/python" -I -m edge_app.setup.installation settle "$draft" "$region" "${argus:+/run/signtrack/restart-camera}"
}

warm_caches() {
    mkdir -p "$cache"
    [[ -n $root ]] || chown -R signtrack: "$cache"
    (cd / && as_service env NUMBA_CACHE_DIR="$cache/numba" XDG_CACHE_HOME="$cache" \
        "$release/bin/python" -I -m edge_app.setup.installation warm "$etc/config.toml.new")
}

switch_over() {
    trap - EXIT
    mv "$etc/config.toml.new" "$etc/config.toml"
    ln -s "$(basename "$release")" "$release.link"
    mv -T "$release.link" "$opt/current"
    mkdir -p "$units" "$(dirname "$launcher")"
    ln -sfn "$opt/current/bin/signtrack" "$launcher"
    install -m 644 "$shipped"/signtrack* "$units"
    local wanted=(signtrack.service)
    if [[ -n $can ]]; then
        [[ $can == *:* ]] || can=$can:500000
        echo "BITRATE=${can#*:}" >"$etc/can-${can%:*}.env"
        wanted+=("signtrack-can@${can%:*}.service")
    fi
    [[ -z $argus ]] || wanted+=(signtrack-argus.path)
    enable "${wanted[@]}"
    sync -f "$opt"
    if systemd_runs; then
        systemctl daemon-reload
        systemctl stop signtrack.service
        systemctl --no-block restart "${wanted[@]}"
    fi
    for old in "$opt"/release.*; do [[ $old == "$release" ]] || rm -rf "$old"; done
}

if [[ -n $uninstall ]]; then
    remove
    exit
fi
command -v systemctl >/dev/null || fail "this machine has no systemd"
[[ -n $root ]] || add_user
build_release
draft_config
warm_caches
switch_over
echo "SignTrack is installed. Its settings are in $etc/config.toml."
