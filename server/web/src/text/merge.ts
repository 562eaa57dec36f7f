import { presentableDiff } from "@codemirror/merge";
import { ChangeSet, type Text } from "@codemirror/state";

/** Past this the diff turns coarse, which may cost a merge but no text. */
const diffTimeoutMs = 200;

/** Gives the changes, in whole words, that turn one text into another. */
export function changesBetween(before: Text, after: Text): ChangeSet {
  const target = after.toString();
  const changes = presentableDiff(before.toString(), target, { timeout: diffTimeoutMs });
  return ChangeSet.of(
    changes.map(({ fromA, toA, fromB, toB }) => ({ from: fromA, to: toA, insert: target.slice(fromB, toB) })),
    before.length,
  );
}

export interface Merge {
  /** Their changes, to apply to my text. */
  incoming: ChangeSet;
  /** My changes, as they now apply to their text. */
  outgoing: ChangeSet;
}

/** Merges two sets of changes to one text. It gives nothing if they meet anywhere. */
export function merge(mine: ChangeSet, theirs: ChangeSet): Merge | undefined {
  let meet = false;
  mine.iterChangedRanges((from, to) => {
    meet ||= theirs.touchesRange(from, to) !== false;
  });
  return meet ? undefined : { incoming: theirs.map(mine), outgoing: mine.map(theirs, true) };
}
