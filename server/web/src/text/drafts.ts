/** Typing that the server has not confirmed. */
export interface Draft {
  path: string;
  /** The file's text when the typing began. */
  base: string;
  text: string;
  /** The text of a save whose answer never came. */
  sent?: string;
}

/**
 * Keeps unsaved typing in the browser's storage. A draft belongs to the tab that
 * holds its lock. When that tab reloads, closes or crashes the lock is freed,
 * and whichever tab gets it next takes the draft over.
 */
export class Drafts {
  private readonly tab = crypto.randomUUID();
  private readonly prefix: string;
  private readonly awaited = new Set<string>([this.tab]);

  constructor(project: string) {
    this.prefix = `galley.1.draft\n${project}\n`;
    void navigator.locks.request(this.tab, () => new Promise(() => {}));
  }

  /** Reports whether the draft could be stored. */
  keep(draft: Draft): boolean {
    try {
      localStorage.setItem(this.key(draft.path), JSON.stringify(draft));
      return true;
    } catch {
      return false;
    }
  }

  drop(path: string): void {
    localStorage.removeItem(this.key(path));
  }

  /** Hands each draft of another tab to adopt, once that tab is gone. It is deleted when adopt has succeeded. */
  claim(adopt: (draft: Draft) => Promise<void>): void {
    const takeOver = async (key: string) => {
      // A closing tab's last write may arrive after its lock is free.
      for (let stored = localStorage.getItem(key); stored; stored = localStorage.getItem(key)) {
        await adopt(JSON.parse(stored) as Draft);
        if (localStorage.getItem(key) === stored) localStorage.removeItem(key);
      }
    };
    for (const key of this.keys("")) {
      const [owner = ""] = key.slice(this.prefix.length).split("\n");
      if (this.awaited.has(owner)) continue;
      this.awaited.add(owner);
      void navigator.locks.request(owner, async () => {
        await Promise.allSettled(this.keys(owner).map(takeOver));
        this.awaited.delete(owner);
      });
    }
  }

  private key(path: string): string {
    return `${this.prefix}${this.tab}\n${path}`;
  }

  private keys(owner: string): string[] {
    return Object.keys(localStorage).filter((key) => key.startsWith(this.prefix + owner));
  }
}
