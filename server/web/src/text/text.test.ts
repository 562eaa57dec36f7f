import assert from "node:assert/strict";
import test from "node:test";
import { ChangeSet, Text } from "@codemirror/state";
import { changesBetween, merge } from "./merge";
import { StoredText } from "./stored";

const rounds = 3000;
const pieces = ["word", "a", " ", " ", "ö", "—", "😀", "\n", "\r\n", "\r", "\\emph{x}"];

function seeded(seed) {
  let state = seed;
  const below = (n) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * n);
  };
  const text = (most) => Array.from({ length: below(most) }, () => pieces[below(pieces.length)]).join("");
  const boundary = (doc) => {
    const characters = [...doc.toString()];
    return characters.slice(0, below(characters.length + 1)).join("").length;
  };
  const changes = (doc) => {
    const at = Array.from({ length: 4 }, () => boundary(doc)).sort((a, b) => a - b);
    return ChangeSet.of(
      [0, 2].map((i) => ({ from: at[i], to: below(2) ? at[i] : at[i + 1], insert: text(4) })),
      doc.length,
    );
  };
  return { below, text, boundary, changes };
}

test("byte offsets name the same place as editor positions", () => {
  const random = seeded(1);
  for (let round = 0; round < rounds; round++) {
    const stored = new StoredText((random.below(2) ? "\uFEFF" : "") + random.text(30));
    const position = random.boundary(stored.doc);
    const offset = stored.toBytes(position);
    const before = Buffer.from(stored.text).subarray(0, offset).toString();
    assert.equal(new StoredText(before).doc.toString(), stored.doc.sliceString(0, position));
    assert.equal(stored.fromBytes(offset), position);
  }
});

test("a Latin-1 file has one byte a character", () => {
  assert.equal(new StoredText("Größe\r\nteh", true).toBytes(6), 7);
});

test("what is stored reads back as what the editor holds", () => {
  const random = seeded(2);
  for (let round = 0; round < rounds; round++) {
    const stored = new StoredText(random.text(30));
    const changes = random.changes(stored.doc);
    assert.equal(new StoredText(stored.apply(changes)).doc.toString(), changes.apply(stored.doc).toString());
  }
});

test("an edit keeps the mark and the line ends around it", () => {
  const stored = new StoredText("\uFEFFone\r\ntwo\nthree\r\n");
  const changes = ChangeSet.of({ from: 3, insert: "\nnew" }, stored.doc.length);
  assert.equal(stored.apply(changes), "\uFEFFone\r\nnew\r\ntwo\nthree\r\n");
});

test("both sides of a merge reach one text that holds all that was typed", () => {
  const random = seeded(3);
  let merged = 0;
  for (let round = 0; round < rounds; round++) {
    const base = new StoredText(random.text(60)).doc;
    const mine = ChangeSet.of({ from: random.boundary(base), insert: "MINE" }, base.length);
    const disk = random.changes(base).apply(base);
    const theirs = changesBetween(base, disk);
    assert.equal(theirs.apply(base).toString(), disk.toString());
    const result = merge(mine, theirs);
    if (!result) continue;
    merged++;
    const text = result.incoming.apply(mine.apply(base)).toString();
    assert.equal(text, result.outgoing.apply(disk).toString());
    assert.equal(text.replace("MINE", ""), disk.toString());
  }
  assert.ok(merged > rounds / 4);
});

test("changes to one word do not merge", () => {
  const base = Text.of(["the quick fox"]);
  const to = (text) => changesBetween(base, Text.of([text]));
  assert.equal(merge(to("the quicker fox"), to("the slow fox")), undefined);
});
