// Exact values, each a pair of BigInts in lowest terms: [numerator, positive denominator].

export const size = (whole) => (whole < 0n ? -whole : whole);

export function fraction(above, below = 1n) {
  let [a, b] = [size(above), size(below)];
  while (b) [a, b] = [b, a % b];
  const divisor = below < 0n ? -a : a;
  return [above / divisor, below / divisor];
}

export const plus = ([a, b], [c, d]) => fraction(a * d + c * b, b * d);
export const times = ([a, b], [c, d]) => fraction(a * c, b * d);
export const negated = ([a, b]) => [-a, b];
export const equal = ([a, b], [c, d]) => a === c && b === d;
export const hundredth = (value) => times(value, [1n, 100n]);

export function fromDecimal(digits) {
  const [whole, part = ""] = digits.replaceAll(",", "").split(".");
  return fraction(BigInt(whole + part), 10n ** BigInt(part.length));
}

/** Writes the value exactly: as a decimal if that terminates, and otherwise as a fraction. */
export function spelt([above, below]) {
  for (let places = 0; places < below.toString(2).length; places += 1) {
    if (10n ** BigInt(places) % below) continue;
    const digits = String((size(above) * 10n ** BigInt(places)) / below).padStart(places + 1, "0");
    return (above < 0n ? "-" : "") + (places ? `${digits.slice(0, -places)}.${digits.slice(-places)}` : digits);
  }
  return `${above}/${below}`;
}

export function inWords(value) {
  const rough = Number((Number(value[0]) / Number(value[1])).toPrecision(6));
  return spelt(value).includes("/") ? `${spelt(value)} ≈ ${rough}` : spelt(value);
}
