// What is typed and not yet sent. It lasts through a reload, for as long as the tab is open.

/** A browser that blocks storage throws, and what it would hold then lasts as long as the page. */
export function inStorage(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

export const draft = (name) => inStorage(() => JSON.parse(sessionStorage.getItem(`pas2-${name}`)));

/** Null drops it. */
export function keepDraft(name, value) {
  inStorage(() => (value === null
    ? sessionStorage.removeItem(`pas2-${name}`) : sessionStorage.setItem(`pas2-${name}`, JSON.stringify(value))));
}
