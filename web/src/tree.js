// The tree that the map and the table both show. A node's children are found when it is opened.
import { Partition } from "./partition.js";

/** @import { Metrics, Sums } from "./metrics.js" */

export class Tree {
  /**
   * @param {import("./hierarchy.js").Hierarchy} hierarchy
   * @param {Metrics} metrics
   * @param {Int32Array} rows Those that the search lets through.
   */
  constructor(hierarchy, metrics, rows) {
    this.hierarchy = hierarchy;
    this.metrics = metrics;
    this.rows = rows;
    this.scratch = new Int32Array(hierarchy.keyCount).fill(-1);
    this.root = new TreeNode(this);
  }

  /**
   * The deepest node on a path that exists.
   * @param {string[]} path
   */
  nearest(path) {
    let node = this.root;
    for (const step of path) {
      const child = node.isLeaf ? undefined : node.childAt(step);
      if (!child) break;
      node = child;
    }
    return node;
  }

  /**
   * The leaf that holds a row; undefined if the search leaves it out.
   * @param {number} row
   */
  leafOf(row) {
    let node = this.root;
    while (!node.isLeaf) {
      const slot = node.partition.keys.indexOf(this.hierarchy.keysUnder(node.group)(row));
      if (slot < 0) return undefined;
      node = node.child(slot);
    }
    return node.rows.includes(row) ? node : undefined;
  }

  /** @param {number} key */
  nameOf(key) {
    return this.hierarchy.group(key)?.name ?? this.hierarchy.leafNames[key];
  }
}

export class TreeNode {
  /** @type {Partition | undefined} */
  #partition;
  /** @type {Map<number, TreeNode> | undefined} */
  #children;
  /** @type {Int32Array | undefined} */
  #childKinds;

  /**
   * @param {Tree} tree
   * @param {TreeNode} [parent]
   * @param {number} slot In the parent's partition.
   */
  constructor(tree, parent, slot = 0) {
    this.tree = tree;
    /** @type {TreeNode | undefined} */
    this.parent = parent;
    this.slot = slot;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {number} */
    this.key = parent ? parent.partition.keys[slot] : -1;
    this.group = parent && tree.hierarchy.group(this.key);
    this.isLeaf = parent !== undefined && !this.group;
    /** @type {Sums} */
    this.sums = parent?.partition.sums.map((sums) => sums[slot])
      ?? this.partition.rest(() => true).sums;
  }

  get name() {
    return this.parent ? this.tree.nameOf(this.key) : "All";
  }

  /** With the folders or namespaces that it is in. */
  get wholeName() {
    return this.group?.whole ?? this.name;
  }

  /** Abridged if it is long, and without the scope that its parent already tells. */
  get shortName() {
    const name = this.tree.hierarchy.leafBriefs[this.key] || this.name;
    const scope = `${this.parent?.group?.whole.replaceAll("<>", "<…>")}::`;
    return name.startsWith(scope) ? name.slice(scope.length) : name;
  }

  /** @returns {number} Its heaviest row. */
  get lead() {
    return this.parent?.partition.leads[this.slot] ?? 0;
  }

  /** The kind of bytes that each child mostly is, by slot. */
  get childKinds() {
    const { hierarchy, metrics } = this.tree;
    return this.#childKinds
      ??= this.partition.majorities(hierarchy.rows.labels("kind"), metrics.values[0]);
  }

  /** @returns {number} */
  get kind() {
    return this.parent?.childKinds[this.slot] ?? 0;
  }

  /** @returns {Int32Array} */
  get rows() {
    return this.parent?.partition.rowsOf(this.slot) ?? this.tree.rows;
  }

  /** @returns {Partition} */
  get partition() {
    const { hierarchy, metrics, scratch } = this.tree;
    return this.#partition
      ??= new Partition(this.rows, hierarchy.keysUnder(this.group), metrics.values, scratch);
  }

  /** @returns {TreeNode[]} From the root to this node. */
  get lineage() {
    return [...this.parent?.lineage ?? [], this];
  }

  /**
   * Names, so that a link still works on a later build's page. Symbols can read alike, as a
   * constructor's variants do; a newline, which no name holds, is added for each earlier one.
   * @returns {string[]}
   */
  get path() {
    if (!this.parent) return [];
    const earlier = this.parent.#slotsNamed(this.name).indexOf(this.slot);
    return [...this.parent.path, this.name + "\n".repeat(earlier)];
  }

  /** @param {number} slot */
  child(slot) {
    this.#children ??= new Map();
    const child = this.#children.get(slot) ?? new TreeNode(this.tree, this, slot);
    this.#children.set(slot, child);
    return child;
  }

  /** @param {string} step Of a path. */
  childAt(step) {
    const [name, ...earlier] = step.split("\n");
    const slots = this.#slotsNamed(name);
    return slots.length > 0 ? this.child(slots[earlier.length] ?? slots[0]) : undefined;
  }

  /** @param {TreeNode} other */
  contains(other) {
    return other.lineage[this.depth] === this;
  }

  /** @param {string} name */
  #slotsNamed(name) {
    const { keys } = this.partition;
    const slots = [];
    for (let slot = 0; slot < keys.length; slot++) {
      if (this.tree.nameOf(keys[slot]) === name) slots.push(slot);
    }
    return slots;
  }
}
