"""Scores the answers to labelled pictures."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from edge_app.evaluation.labels import SignLabel, StillLabel, WordLabel
from edge_app.evaluation.matching import (
    agrees,
    is_wrong_limit,
    judged_words,
    lucas,
    reads,
    same_place,
    scored,
    spelling,
)
from edge_app.evaluation.tally import Figures, Mistake, Tally, pooled
from edge_app.messages import Still, Word


def score_stills(labels: Iterable[StillLabel], answers: Iterable[Still | None]) -> Figures:
    """One answer for each label, in order. None is a picture that could not be read: all in it is missed."""
    return still_figures(pooled(judge_still(label, answer) for label, answer in zip(labels, answers, strict=True)))


def judge_still(label: StillLabel, answer: Still | None) -> Tally:
    tally = Tally()
    tally.count(images=1, unanswered=answer is None)
    answer = answer or Still(label.image, [], [])
    if label.words is not None:
        _judge_words(tally, label, judged_words(label.words, answer.words))
    if label.text is not None:
        _judge_crop(tally, label, answer.words)
    if label.signs is not None:
        _judge_signs(tally, label.image, label.signs, answer)
    if label.absent:
        false = [find for find in answer.signs if find.kind in label.absent]
        tally.count(false_signs=len(false))
        tally.mistakes += (Mistake("false sign", label.image, find=find) for find in false)
    return tally


def still_figures(tally: Tally) -> Figures:
    counts, figures = tally.counts, tally.pick("images", "unanswered")
    if "finds_spelt" in counts:
        figures |= tally.box_figures()
    if "words" in counts:
        figures |= tally.pick("words", "words_read") | {"read_recall": tally.share("words_read", "words")}
    if "finds_spelt" in counts and not counts["incomplete"]:
        figures["read_precision"] = tally.share("finds_right", "finds_spelt")
    if "signs" in counts:
        figures |= tally.pick("signs", "signs_right", "wrong_limits")
        figures["sign_recall"] = tally.share("signs_right", "signs")
        figures["legend_read"] = tally.share("legends_read", "signs")
    if "false_signs" in counts:
        figures |= tally.pick("false_signs")
    return figures


def _judge_words(tally: Tally, still: StillLabel, finds: Sequence[Word]) -> None:
    labels, unused, read = scored(still.words), list(finds), 0
    if labels:
        tally.box_scores.append(lucas(labels, finds))
    for label in labels:
        has_text = bool(spelling(label.text))
        if has_text and (reading := next((find for find in unused if reads(label, find)), None)):
            unused.remove(reading)
            read += 1
        elif not (there := next((find for find in finds if same_place(label, find)), None)):
            tally.mistakes.append(Mistake("missed word", still.image, label))
        elif has_text:
            tally.mistakes.append(Mistake("misread word", still.image, label, there))
    if still.complete:
        strays = (find for find in finds if not any(same_place(label, find) for label in labels))
        tally.mistakes += (Mistake("false word", still.image, find=find) for find in strays)
    tally.count(
        incomplete=not still.complete, finds_right=read, finds_spelt=sum(bool(spelling(find.text)) for find in finds)
    )
    if still.text is None:
        tally.count(words=sum(bool(spelling(label.text)) for label in labels), words_read=read)


def _judge_crop(tally: Tally, still: StillLabel, finds: Sequence[Word]) -> None:
    whole = Word(box=(0, 0, 0, 0), text=" ".join(find.text for find in finds if find.text), score=0)
    is_read = spelling(whole.text) == spelling(still.text)
    tally.count(words=1, words_read=is_read)
    if not is_read:
        tally.mistakes.append(
            Mistake("misread word" if finds else "missed word", still.image, still.text, whole if finds else None)
        )


def _judge_signs(tally: Tally, image: str, labels: Sequence[SignLabel], answer: Still) -> None:
    wanted = scored(labels)
    missed = [label for label in wanted if not any(agrees(label, find) for find in answer.signs)]
    wrong = [find for find in answer.signs if is_wrong_limit(labels, find)]
    legends = [WordLabel(box=label.box, text=str(label.value or label.kind)) for label in wanted]
    tally.count(
        signs=len(wanted),
        signs_right=len(wanted) - len(missed),
        legends_read=sum(any(reads(legend, find) for find in answer.words) for legend in legends),
        wrong_limits=len(wrong),
    )
    for label in missed:
        there = next((find for find in answer.signs if same_place(label, find)), None)
        tally.mistakes.append(Mistake("missed sign", image, label, there))
    for find in wrong:
        under = next((label for label in labels if same_place(label, find)), None)
        tally.mistakes.append(Mistake("wrong limit", image, under, find))
