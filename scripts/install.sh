#!/usr/bin/env bash
# Installs, upgrades, rolls back or removes the SignTrack service.
set -euo pipefail

usage() {
    cat <<'TEXT'
usage: install.sh [--region CC] [--wheels DIR] [--can IFACE[:BITRATE]] [--can-input IFACE[:BITRATE]]
                  [--gpu WHEEL] [--argus] [--root DIR]
       install.sh --bundle DIR [--gpu WHEEL]
       install.sh --rollback [--root DIR]
       install.sh --uninstall [--purge] [--root DIR]

  --region CC    the ISO 3166-1 country, which gives round signs their unit
  --wheels DIR   install offline from this folder of wheels instead of from this checkout
  --can IFACE    bring this CAN interface up at boot (500000 bit/s unless given), and send on it
  --can-input IFACE  bring this one up listen-only (250000 bit/s unless given), for the config's [can_input]
  --gpu WHEEL    use this onnxruntime-gpu wheel (a file, URL or requirement); upgrades remember it
  --argus        let the service have nvargus-daemon restarted when a CSI camera hangs
  --root DIR     put the files under DIR, and leave users and systemd alone
  --bundle DIR   fill DIR with the wheels and this installer; DIR/install.sh then installs with no network
  --rollback     go back to the version before the last upgrade
  --uninstall    remove the service; the config, the remembered limit and recordings stay unless --purge is given

Run it again to upgrade; if the new service does not come up, the old one is put back.
PYTHON names the interpreter, python3 by default.
TEXT
}

fail() { echo "install.sh: $*" >&2; exit 1; }

region="" wheels="" can="" can_input="" gpu="" argus="" root="" uninstall="" purge="" bundle="" rollback=""
while (($#)); do
    case $1 in
        --region | --wheels | --can | --gpu | --root | --bundle) (($# > 1)) || fail "$1 needs a value"; printf -v "${1#--}" %s "$2"; shift ;;
        --can-input) (($# > 1)) || fail "$1 needs a value"; can_input=$2; shift ;;
        --argus | --uninstall | --purge | --rollback) printf -v "${1#--}" yes ;;
        -h | --help) usage; exit ;;
        *) fail "unknown option $1; see --help" ;;
    esac
    shift
done
[[ -z $root ]] || root=$(realpath -m "$root")
[[ -n $root || -n $bundle || $EUID -eq 0 ]] || fail "run this as root"
[[ -z $can || $can =~ ^[a-zA-Z0-9_]+(:[0-9]+)?$ ]] || fail "--can takes an interface and a bitrate, such as can0:500000"
[[ -z $can || $can == *:* ]] || can=$can:500000
[[ -z $can_input || $can_input =~ ^[a-zA-Z0-9_]+(:[0-9]+)?$ ]] || fail "--can-input takes an interface and a bitrate, such as can1:250000"
[[ -z $can_input || $can_input == *:* ]] || can_input=$can_input:250000
[[ -z $can_input || ${can_input%:*} != "${can%:*}" ]] || fail "a link that only listens cannot send; to do both on one, give --can alone"
[[ -z $wheels || -d $wheels ]] || fail "$wheels is not a folder"
[[ -z $purge || -n $uninstall ]] || fail "--purge goes with --uninstall"
[[ -z $rollback || -z $region$wheels$can$can_input$gpu$argus$uninstall$bundle ]] || fail "--rollback goes with no option but --root"

umask 022
opt=$root/opt/signtrack etc=$root/etc/signtrack units=$root/etc/systemd/system
cache=$root/var/cache/signtrack state=$root/var/lib/signtrack launcher=$root/usr/local/bin/signtrack
here=$(dirname "$(realpath "$0")") python=${PYTHON:-python3}
if [[ -z $wheels ]] && compgen -G "$here/signtrack-*.whl" >/dev/null; then wheels=$here; fi

systemd_runs() { [[ -z $root && -d /run/systemd/system ]]; }
enable() { systemctl --quiet --root "${root:-/}" enable "$@"; }
as_service() { if [[ -z $root ]]; then runuser -u signtrack -- "$@"; else "$@"; fi; }

step() { "$release/bin/python" -I -m edge_app.setup.installation "$@"; }
shipped_with() { "$1/bin/python" -I -c 'from edge_app.assets import SYSTEMD; print(SYSTEMD)'; }
point() { ln -sfn "$(basename "$2")" "$opt/$1.new" && mv -T "$opt/$1.new" "$opt/$1"; }
our_units() { find "$units" -name 'signtrack*' \( -type f -o -type l \) "$@"; }
need_checkout() { [[ -f $here/../pyproject.toml ]] || fail "run this from a checkout or a bundle, or give --wheels"; }

# JetPack 6's GPU wheel, the only one for Python 3.10, fails under NumPy 2.
choose_pins() {
    pins=()
    if [[ -n $gpu && $("$python" -V) == "Python 3.10."* ]]; then pins=("numpy<2"); fi
}

make_bundle() {
    need_checkout
    choose_pins
    "$python" -m pip --quiet --disable-pip-version-check wheel --wheel-dir "$bundle" "$here/.." ${gpu:+"$gpu"} "${pins[@]}"
    install -m 755 "$0" "$bundle/install.sh"
    echo "Copy $bundle to the vehicle, and run its install.sh${gpu:+ with --gpu onnxruntime-gpu} there."
}

remove() {
    if systemd_runs; then systemctl stop 'signtrack*'; fi
    if [[ -d $units ]]; then our_units -delete; fi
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
    "$python" -m venv "$release" || fail "cannot make a virtual environment; install python3-venv"
    local pip=("$release/bin/pip" --quiet --disable-pip-version-check) index=() source=$here/..
    if [[ -n $wheels ]]; then index=(--no-index --find-links "$wheels") source=signtrack; fi
    [[ -n $gpu || ! -f $opt/current/gpu-wheel ]] || gpu=$(<"$opt/current/gpu-wheel")
    [[ ! -f $gpu ]] || gpu=$(realpath "$gpu")
    choose_pins
    "${pip[@]}" install "${index[@]}" "$source" "${pins[@]}"
    if [[ -n $gpu ]]; then
        # Both packages write the same folder, so the CPU one must go first.
        "${pip[@]}" uninstall --yes onnxruntime
        "${pip[@]}" install "${index[@]}" "$gpu" "${pins[@]}"
        echo "$gpu" >"$release/gpu-wheel"
    fi
    shipped=$(shipped_with "$release")
}

draft_config() {
    mkdir -p "$etc"
    local draft=$etc/config.toml.new
    # A camera URL in it may hold a password.
    if [[ -f $etc/config.toml ]]; then install -m 640 "$etc/config.toml" "$draft"; else install -m 640 "$shipped/config.toml" "$draft"; fi
    [[ -n $root ]] || chgrp signtrack "$draft"
    step settle "$draft" "$region" "${argus:+/run/signtrack/restart-camera}" "$can"
}

warm_caches() {
    mkdir -p "$cache"
    [[ -n $root ]] || chown -R signtrack: "$cache"
    (cd / && as_service env NUMBA_CACHE_DIR="$cache/numba" XDG_CACHE_HOME="$cache" \
        "$release/bin/python" -I -m edge_app.setup.installation warm "$etc/config.toml.new")
}

# The settings and units as they are, kept with the release that ran under them.
save_settings() {
    { find "$etc" -type f ! -name '*.new' -print0 && our_units -print0; } |
        (umask 077 && tar --create --absolute-names --null --files-from=- --file="$old/settings.tar")
}

switch_over() {
    mv "$etc/config.toml.new" "$etc/config.toml"
    point current "$release"
    mkdir -p "$units" "$(dirname "$launcher")"
    ln -sfn "$opt/current/bin/signtrack" "$launcher"
    install -m 644 "$shipped"/signtrack* "$units"
    local wanted=(signtrack.service)
    if [[ -n $can ]]; then
        echo "BITRATE=${can#*:}" >"$etc/can-${can%:*}.env"
        wanted+=("signtrack-can@${can%:*}.service")
    fi
    if [[ -n $can_input ]]; then
        printf 'BITRATE=%s\nMODE=listen-only on\n' "${can_input#*:}" >"$etc/can-${can_input%:*}.env"
        wanted+=("signtrack-can@${can_input%:*}.service")
    fi
    [[ -z $argus ]] || wanted+=(signtrack-argus.path)
    enable "${wanted[@]}"
    restart "${wanted[@]}"
}

# Never blocks: a CAN adapter may be absent, and release 0.1.0 is not ready until it has a camera.
restart() {
    sync -f "$opt"
    systemd_runs || return 0
    systemctl daemon-reload
    systemctl stop signtrack.service
    systemctl reset-failed signtrack.service 2>/dev/null || true
    systemctl --no-block restart "$@"
}

comes_up() {
    local parts
    read -ra parts <<<"$worked_before"
    systemctl start signtrack.service && step wait "$etc/config.toml" "${parts[@]}"
}

undo_upgrade() {
    trap - EXIT
    if systemd_runs; then systemctl stop signtrack.service; fi
    our_units -delete
    tar --extract --absolute-names --file="$old/settings.tar"
    point current "$old"
    restart signtrack.service
    rm -rf "$release"
    fail "the upgrade failed, and the version before it is back"
}

roll_back() {
    [[ -d $opt/previous ]] || fail "there is no earlier version to go back to"
    old=$(realpath "$opt/current") release=$(realpath "$opt/previous")
    save_settings
    local load='import sys, pathlib, edge_app.config as c; c.load_config(pathlib.Path(sys.argv[1]))'
    if ! "$release/bin/python" -I -c "$load" "$etc/config.toml" 2>/dev/null; then
        cp -p "$etc/config.toml" "$etc/config.toml.rolled-back"
        tar --extract --absolute-names --file="$release/settings.tar" "$etc/config.toml"
        echo "That version does not take today's config, so it has its own again. Today's is $etc/config.toml.rolled-back."
    fi
    install -m 644 "$(shipped_with "$release")"/signtrack* "$units"
    point current "$release"
    point previous "$old"
    restart signtrack.service
    echo "SignTrack is rolled back. Run this again to undo that."
}

install_or_upgrade() {
    [[ -n $wheels ]] || need_checkout
    [[ -n $root ]] || add_user
    old="" worked_before=""
    if [[ -d $opt/current ]]; then old=$(realpath "$opt/current"); fi
    build_release
    draft_config
    warm_caches
    if [[ -n $old ]]; then
        if systemd_runs; then worked_before=$(step survey "$etc/config.toml.new"); fi
        save_settings
        trap undo_upgrade EXIT
    else
        trap - EXIT
    fi
    switch_over
    if systemd_runs && ! comes_up; then
        journalctl --unit signtrack --lines 8 --no-pager --output cat >&2
        fail "the service did not come up"
    fi
    trap - EXIT
    [[ -z $old ]] || point previous "$old"
    for each in "$opt"/release.*; do [[ $each == "$release" || $each == "$old" ]] || rm -rf "$each"; done
    install -m 755 "$shipped/../install.sh" "$opt/install.sh"
    echo "SignTrack is installed. Its settings are in $etc/config.toml."
    if systemd_runs && ! "$launcher" doctor; then
        echo "install.sh: the service runs, but put the problems above right before you drive" >&2
    fi
}

if [[ -n $bundle ]]; then
    make_bundle
elif [[ -n $uninstall ]]; then
    remove
else
    command -v systemctl >/dev/null || fail "this machine has no systemd"
    if [[ -n $rollback ]]; then roll_back; else install_or_upgrade; fi
fi
