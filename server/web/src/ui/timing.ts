/** Gives a function that runs action once it has not been called for delayMs. */
export function debounce(delayMs: number, action: () => void): () => void {
  let timer: number | undefined;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, delayMs);
  };
}

/** Gives a function that runs action one at a time. Calls made meanwhile share one further run. */
export function coalesce(action: () => Promise<void>): () => Promise<void> {
  let last: Promise<unknown> = Promise.resolve();
  let waiting: Promise<void> | undefined;
  return () => {
    if (waiting) return waiting;
    const next = last.then(() => {
      waiting = undefined;
      return action();
    });
    waiting = next;
    last = next.catch(() => {});
    return next;
  };
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
