import { type ChangeSet, Text } from "@codemirror/state";

const byteOrderMark = "\uFEFF";
const lineBreak = /\r\n?|\n/;

/**
 * A file's text as it is stored, with its byte order mark and its own line
 * ends. The editor sees neither and counts UTF-16 units; the API counts the
 * file's bytes. This is the one place that converts between them.
 */
export class StoredText {
  /** The text as the editor holds it. */
  readonly doc: Text;
  private readonly start: number;

  /** singleByte says that the file has one byte a character, and is not UTF-8. */
  constructor(
    readonly text: string,
    readonly singleByte = false,
  ) {
    this.start = text.startsWith(byteOrderMark) ? 1 : 0;
    this.doc = Text.of(text.slice(this.start).split(lineBreak));
  }

  /** Gives the byte offset of an editor position. */
  toBytes(position: number): number {
    const index = this.advance(this.start, position);
    let bytes = 0;
    for (let i = 0; i < index; i++) bytes += this.width(i);
    return bytes;
  }

  /** Gives the editor position of a byte offset. */
  fromBytes(offset: number): number {
    let position = 0;
    for (let i = 0, bytes = 0; bytes < offset && i < this.text.length; i++) {
      bytes += this.width(i);
      if (i >= this.start && !this.startsCRLF(i)) position++;
    }
    return position;
  }

  /** Applies the editor's changes. Untouched line ends stay; new ones are like the file's first. */
  apply(changes: ChangeSet): string {
    const newline = lineBreak.exec(this.text)?.[0] ?? "\n";
    let [result, index, position] = [this.text.slice(0, this.start), this.start, 0];
    // A lone CR that comes to stand before an LF would read as one line end with it.
    const append = (piece: string) => {
      result += piece.startsWith("\n") && result.endsWith("\r") ? `\r${piece}` : piece;
    };
    changes.iterChanges((from, to, _fromAfter, _toAfter, inserted) => {
      const kept = this.advance(index, from - position);
      append(this.text.slice(index, kept));
      append(inserted.sliceString(0, inserted.length, newline));
      index = this.advance(kept, to - from);
      position = to;
    });
    append(this.text.slice(index));
    return result;
  }

  /** Moves an index into text forward by a number of editor positions. */
  private advance(index: number, positions: number): number {
    let at = index;
    for (let n = 0; n < positions; n++) at += this.startsCRLF(at) ? 2 : 1;
    return at;
  }

  private startsCRLF(index: number): boolean {
    return this.text.charCodeAt(index) === 13 && this.text.charCodeAt(index + 1) === 10;
  }

  /** Gives the bytes that one UTF-16 unit takes. Each half of a surrogate pair counts two. */
  private width(index: number): number {
    const unit = this.text.charCodeAt(index);
    if (this.singleByte || unit < 0x80) return 1;
    return unit < 0x800 || (unit >= 0xd800 && unit < 0xe000) ? 2 : 3;
  }
}
