// Steps, and what else a page may ask about its place in the deck.
import {
  Children,
  createContext,
  isValidElement,
  type ReactNode,
  useContext,
  useLayoutEffect,
  useRef,
  useSyncExternalStore,
} from "react";

/** Shares a page's revealed steps among its Steps groups, in the order they mount. */
export class Reveal {
  private readonly groups = new Map<object, number>();
  private readonly listeners = new Set<() => void>();

  constructor(private revealed: number) {}

  get total(): number {
    return [...this.groups.values()].reduce((sum, size) => sum + size, 0);
  }

  set(revealed: number): void {
    this.revealed = revealed;
    this.changed();
  }

  join(group: object, size: number): () => void {
    this.groups.set(group, size);
    this.changed();
    return () => {
      this.groups.delete(group);
      this.changed();
    };
  }

  /** How many steps are revealed from this group on. */
  leftFor(group: object): number {
    let left = this.revealed;
    for (const [other, size] of this.groups) {
      if (other === group) break;
      left -= size;
    }
    return left;
  }

  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  private changed(): void {
    for (const listener of this.listeners) listener();
  }
}

export const PageContext = createContext({ current: 1, total: 1, active: false, reveal: new Reveal(Infinity) });
const Revealed = createContext(true);

export function useSlidePageNumber(): { current: number; total: number } {
  const { current, total } = useContext(PageContext);
  return { current, total };
}

export const useIsActivePage = (): boolean => useContext(PageContext).active;

/** Only a direct child of Steps waits for its turn; any other Step is always shown. */
export function Step({ children, duration = 180 }: { children?: ReactNode; duration?: number }) {
  const revealed = useContext(Revealed);
  const transition = `opacity ${duration}ms ease-out`;
  return (
    <div
      data-osd-step={revealed ? "revealed" : "pending"}
      style={
        revealed ? { opacity: 1, visibility: "visible", transition } : { opacity: 0, visibility: "hidden", transition }
      }
    >
      <Revealed.Provider value={true}>{children}</Revealed.Provider>
    </div>
  );
}

export function Steps({ children }: { children?: ReactNode }) {
  const { reveal } = useContext(PageContext);
  const group = useRef(null);
  const all = Children.toArray(children);
  const steps = all.filter((child) => isValidElement(child) && child.type === Step);
  useLayoutEffect(() => reveal.join(group, steps.length), [reveal, steps.length]);
  const shown = useSyncExternalStore(reveal.subscribe, () => reveal.leftFor(group));
  return all.map((child) =>
    isValidElement(child) && child.type === Step ? (
      <Revealed.Provider key={child.key} value={steps.indexOf(child) < shown}>
        {child}
      </Revealed.Provider>
    ) : (
      child
    ),
  );
}
