/**
 * The chaos harness: real worker JVMs and a durable PostgreSQL under injected faults, and
 * a ledger that is checked afterwards. {@code docs/chaos.md} describes it. Not API.
 */
package io.pgbroker.chaos;
