/**
 * Remembers a function's result for each list of plain arguments.
 * @template {(string | number | boolean)[]} Arguments
 * @template Result
 * @param {(...values: Arguments) => Result} compute
 * @returns {(...values: Arguments) => Result}
 */
export function memo(compute) {
  const known = new Map();
  return (...values) => {
    const key = values.join("\n");
    if (!known.has(key)) known.set(key, compute(...values));
    return known.get(key);
  };
}

/**
 * Remembers only the last result, for those that are large or that have side effects.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...values: Arguments) => Result} compute
 * @returns {(...values: Arguments) => Result}
 */
export function memoLast(compute) {
  /** @type {{values: Arguments, result: Result} | undefined} */
  let last;
  return (...values) => {
    if (!last || last.values.some((value, index) => value !== values[index])) {
      last = { values, result: compute(...values) };
    }
    return last.result;
  };
}
