/** Keeps what the hooks of each `describe` did to the chain for its own tests, and from all others. */

/**
 * The part of a vitest suite or test that is looked at.
 * @typedef {object} Task
 * @property {string} type
 * @property {string} name
 * @property {boolean} [concurrent]
 * @property {Task} [suite]
 * @property {Task[]} [tasks]
 * @property {{ filepath: string }} file
 * @property {{ state: string }} [result]
 */

export class Scopes {
  /** @type {{ suite: Task, before: number }[]} */
  #open = [];
  /** @type {number | undefined} Where the next test starts, if no hook can have run since the last. */
  #start;
  /** @type {Set<Task>} */
  #spoilt = new Set();
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();
  #inTest = false;

  /**
   * @param {import("./lease.js").Lease} lease
   * @param {Task} owner The file, or the suite in which `useChain` was called.
   */
  constructor(lease, owner) {
    this.lease = lease;
    this.owner = owner;
  }

  /** Before anything touches the chain: if that is a hook, it belongs to the innermost running suite. */
  async claim() {
    if (this.#inTest) return;
    await this.#inTurn(() => {
      this.#start = undefined;
      return this.#enter(this.#running());
    });
  }

  /** @param {Task} test */
  beforeTest(test) {
    if (test.concurrent) throw new Error("Tests in one file share a chain, so they cannot be `concurrent`.");
    return this.#inTurn(async () => {
      const suites = this.#running();
      await this.#refuseUnclaimed(suites);
      if ((await this.#enter(suites)) || this.#start === undefined) this.#start = await this.lease.save();
      this.#inTest = true;
    });
  }

  async afterTest() {
    try {
      if (this.#start !== undefined) await this.lease.reset(this.#start);
    } finally {
      this.#inTest = false;
    }
  }

  /** @param {() => Promise<unknown>} work */
  #inTurn(work) {
    this.#turn = this.#turn.then(work, work);
    return this.#turn;
  }

  #running() {
    const runningIn = (/** @type {Task} */ suite) =>
      suite.tasks?.find((task) => task.type === "suite" && task.result?.state === "run");
    const suites = [];
    for (let suite = runningIn(this.owner); suite; suite = runningIn(suite)) suites.push(suite);
    return suites;
  }

  /**
   * Whether any suite was left or entered.
   * @param {Task[]} suites
   */
  async #enter(suites) {
    const left = this.#open.filter(({ suite }) => !suites.includes(suite));
    this.#open.length -= left.length;
    if (left[0]) await this.lease.reset(left[0].before);
    const entered = suites.slice(this.#open.length);
    for (const suite of entered) this.#open.push({ suite, before: await this.lease.save() });
    return left.length + entered.length > 0;
  }

  /**
   * A hook that goes through `url` cannot be seen, so there is no telling whose change it is.
   * @param {Task[]} suites
   */
  async #refuseUnclaimed(suites) {
    const entering = suites.find((suite, depth) => suite !== this.#open[depth]?.suite);
    if (entering && this.#start !== undefined && (await this.lease.save()) !== this.#start) {
      this.#spoilt.add(entering);
      await this.lease.reset(this.#start);
    }
    const spoilt = suites.find((suite) => this.#spoilt.has(suite));
    if (spoilt) {
      throw new Error(
        `A hook of "${spoilt.name}", or of the suite before it, changed the chain through its URL. ` +
          "Start that hook with `await chain.scope()`, or use `chain.provider`.",
      );
    }
  }
}
