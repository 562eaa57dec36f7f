// Time and chance for a deck's scripts. Timers run only while the capture page
// winds the clock, so a slide comes to rest in the same state on every capture.

/** How long a page's scripts run after it appears. Entrances are over well before. */
const windMs = 5000;
/** Twenty frames a second: each costs a React render, and only the last is seen. */
const frameMs = 50;

interface Timer {
  due: number;
  every?: number;
  run(): void;
}

export const realTimeout = window.setTimeout.bind(window);

const timers = new Map<number, Timer>();
let now = 0;
let lastId = 0;
let seed = 0;

/** Lets queued tasks, such as React's renders, run. */
export function nextTask(): Promise<unknown> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve(undefined);
    };
    port2.postMessage(undefined);
  });
}

function schedule(run: () => void, delay: number, every?: number): number {
  timers.set(++lastId, { due: now + Math.max(delay || 0, 0), every, run });
  return lastId;
}

// A linear congruential generator; the final mixing hides its weak low bits.
function random(): number {
  seed = (Math.imul(seed, 1664525) + 1013904223) | 0;
  const mixed = Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d);
  return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
}

/** Replaces the window's clocks. `date` is what a script takes for the present. */
export function install(date: number): void {
  const call = (handler: unknown, args: unknown[]) => () => {
    if (typeof handler === "function") handler(...args);
  };
  const cancel = (id: number) => void timers.delete(id);
  Object.assign(window, {
    setTimeout: (handler: unknown, delay = 0, ...args: unknown[]) => schedule(call(handler, args), Number(delay)),
    setInterval: (handler: unknown, delay = 0, ...args: unknown[]) => {
      const every = Math.max(Number(delay) || 0, 4);
      return schedule(call(handler, args), every, every);
    },
    requestAnimationFrame: (handler: FrameRequestCallback) => schedule(() => handler(now), 1),
    clearTimeout: cancel,
    clearInterval: cancel,
    cancelAnimationFrame: cancel,
    Date: new Proxy(Date, {
      construct: (real, args, as) => Reflect.construct(real, args.length > 0 ? args : [date + now], as),
      apply: (real) => new real(date + now).toString(),
    }),
  });
  Date.now = () => date + now;
  performance.now = () => now;
  Math.random = random;
}

/** Puts time and chance back, so that a page does not depend on those before it. */
export function rewind(): void {
  for (const timer of timers.values()) timer.due -= now;
  now = 0;
  seed = 1;
}

function runDue(): void {
  const due = [...timers].filter(([, timer]) => timer.due <= now).sort(([, a], [, b]) => a.due - b.due);
  for (const [id, timer] of due) {
    try {
      while (timers.has(id) && timer.due <= now) {
        if (timer.every) timer.due += timer.every;
        else timers.delete(id);
        timer.run();
      }
    } catch (error) {
      reportError(error);
    }
  }
}

/** Runs the timers of the page's first seconds as fast as they go. */
export async function wind(): Promise<void> {
  while (timers.size > 0 && now < windMs) {
    now += frameMs;
    if (![...timers.values()].some((timer) => timer.due <= now)) continue;
    runDue();
    await nextTask(); // for the render
    await nextTask(); // for its effects, which may set the next timer
  }
}
