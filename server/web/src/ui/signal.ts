/** Tells listeners that something happened. */
export class Signal<Value = void> {
  private readonly listeners = new Set<(value: Value) => void>();

  on(listener: (value: Value) => void): void {
    this.listeners.add(listener);
  }

  /** Waits for the next time it happens. */
  next(): Promise<Value> {
    return new Promise((resolve) => {
      const once = (value: Value) => {
        this.listeners.delete(once);
        resolve(value);
      };
      this.on(once);
    });
  }

  emit(value: Value): void {
    for (const listener of [...this.listeners]) listener(value);
  }
}
