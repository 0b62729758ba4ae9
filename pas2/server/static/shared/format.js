// Numbers and names as people read them.

export const count = (n) => n.toLocaleString("en");
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const capital = (word) => word[0].toUpperCase() + word.slice(1);
export const faultName = (fault) => capital(fault.replaceAll("_", " "));
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const listed = (items) => new Intl.ListFormat("en-GB").format(items.map(String));

/** Sums below ten cents keep two digits, so that one cheap check does not read as free. */
export function dollars(sum) {
  const digits = sum && sum < 0.1
    ? { maximumSignificantDigits: 2 }
    : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return `$${sum.toLocaleString("en", digits)}`;
}
