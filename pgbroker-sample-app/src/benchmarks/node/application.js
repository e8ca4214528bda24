import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

import { Logger, makeWorkerUtils, run } from "graphile-worker";
import pg from "pg";

import { Tally } from "./tally.js";

const TYPE = "benchmark";

const logger = new Logger(() => (level, message) => {
  if (level === "error" || level === "warning") {
    console.error(message);
  }
});

/** Graphile Worker, tuned for throughput, for one run on one database. */
export class Application {
  tally = new Tally();
  #nextNumber = 0;
  #options;
  #utils;
  #runner;

  static async open(url, { handler, workers, pool }) {
    if (handler.startsWith("WRITE")) {
      throw new Error("Graphile Worker has no handler that writes");
    }
    const application = new Application();
    application.#options = {
      pgPool: await connectedPool(url, pool ?? 25),
      logger,
      noHandleSignals: true,
      preset: {
        worker: {
          concurrentJobs: workers ?? 24,
          localQueue: { size: 500 },
          completeJobBatchDelay: 0,
          failJobBatchDelay: 0,
        },
      },
    };
    application.#utils = await makeWorkerUtils(application.#options);
    await application.#utils.migrate();
    return application;
  }

  async enqueue(count, perCall, padding) {
    const start = process.hrtime.bigint();
    for (let left = count; left > 0; left -= perCall) {
      if (perCall === 1) {
        await this.#utils.addJob(TYPE, this.#nextPayload(padding));
      } else {
        const length = Math.min(left, perCall);
        const job = () => ({ identifier: TYPE, payload: this.#nextPayload(padding) });
        await this.#utils.addJobs(Array.from({ length }, job));
      }
    }
    return process.hrtime.bigint() - start;
  }

  async send(quietMillis) {
    const payload = this.#nextPayload();
    const start = process.hrtime.bigint();
    await this.#utils.addJob(TYPE, payload);
    await sleep(quietMillis);
    return start;
  }

  async startWorkers() {
    const taskList = { [TYPE]: (payload) => this.tally.record(payload) };
    this.#runner = await run({ ...this.#options, taskList, parsedCronItems: [] });
  }

  async close() {
    await this.#runner?.stop();
    await this.#utils.release();
    await this.#options.pgPool.end();
  }

  #nextPayload(padding = 0) {
    const number = this.#nextNumber++;
    const template = padding > 0 ? randomBytes((padding / 4) * 3).toString("base64") : "receipt";
    return {
      number,
      customer: 1_000_000 + number,
      email: `customer${number}@example.com`,
      name: "Zoë Müller, 東京",
      tags: ["new", "gift", "express"],
      template,
    };
  }
}

/** Opens every connection before the clock starts, as Hikari does for the Java systems. */
async function connectedPool(connectionString, max) {
  const pool = new pg.Pool({ connectionString, max, idleTimeoutMillis: 0 });
  const report = (error) => console.error(error.message);
  pool.on("error", report).on("connect", (client) => client.on("error", report));
  const clients = await Promise.all(Array.from({ length: max }, () => pool.connect()));
  clients.forEach((client) => client.release());
  return pool;
}
