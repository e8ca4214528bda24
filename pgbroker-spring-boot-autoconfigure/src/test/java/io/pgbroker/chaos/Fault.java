package io.pgbroker.chaos;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

import io.pgbroker.fixture.FaultyProxy;

/**
 * The kinds of fault. Each breaks something, and puts back only what an operator would:
 * the rest is for pgbroker to recover from, often while the next fault lands.
 */
enum Fault {

	KILL_WORKER(3) {
		@Override
		void inject(Stage stage) throws IOException {
			Worker worker = stage.any(stage.workers());
			worker.kill();
			worker.start();
		}
	},

	KILL_AFTER_COMMIT(2) {
		@Override
		void inject(Stage stage) throws IOException {
			Worker worker = stage.any(stage.workers());
			worker.haltAfterACommit();
			worker.start();
		}
	},

	SHORT_FREEZE(3) {
		@Override
		void inject(Stage stage) {
			freeze(stage, 0.1, 0.7);
		}
	},

	LONG_FREEZE(3) {
		@Override
		void inject(Stage stage) {
			freeze(stage, 1.2, 1.8);
		}
	},

	ROLLING_RESTART(3) {
		@Override
		void inject(Stage stage) throws IOException {
			for (Worker worker : stage.workers()) {
				worker.stop();
				worker.start();
			}
		}
	},

	KILL_POSTGRES_TWICE(2) {
		@Override
		void inject(Stage stage) throws IOException {
			PostgresServer server = stage.servers().primary();
			server.kill();
			server.start();
			stage.pause(0, 0.3);
			server.kill();
			server.start();
		}
	},

	READ_ONLY_SPELL(2) {
		@Override
		void inject(Stage stage) {
			stage.jdbc().execute("ALTER SYSTEM SET default_transaction_read_only = on");
			stage.jdbc().execute("SELECT pg_reload_conf()");
			stage.pause(0.3, 1.5);
			stage.jdbc().execute("ALTER SYSTEM RESET default_transaction_read_only");
			stage.jdbc().execute("SELECT pg_reload_conf()");
		}
	},

	TERMINATE_BACKENDS(2) {
		@Override
		void inject(Stage stage) {
			stage.jdbc().execute("""
					SELECT pg_terminate_backend(pid) FROM pg_stat_activity
					WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()""");
		}
	},

	LOST_REPLIES(3) {
		@Override
		void inject(Stage stage) {
			FaultyProxy proxy = stage.proxy();
			for (int i = 0; i < 3; i++) {
				// The last is sent with the commit of a handler's transaction.
				proxy.loseReplyTo(stage.any(List.of(".claim(", ".succeed(", ".requeue(", ".promote(", ".renew(",
						".rescue(", ".write_receipt(")));
				if (!Waits.within(Duration.ofSeconds(1), proxy::hasLostTheReply)) {
					proxy.loseReplyTo("");
					Waits.until("the proxy has lost a reply", proxy::hasLostTheReply);
				}
			}
		}
	},

	/**
	 * The silent connections are never closed, so their backends keep what they hold.
	 */
	SILENT_PROXY(2) {
		@Override
		void inject(Stage stage) {
			stage.proxy().refuse(stage.any(List.of(true, false)));
			stage.proxy().silence();
			stage.pause(0.5, 1.5);
			stage.proxy().refuse(false);
		}
	},

	FAILOVER(1) {
		@Override
		void inject(Stage stage) throws IOException {
			stage.servers().addStandby();
			stage.awaitFlow();
			stage.servers().failOver();
			stage.restartPooler();
		}
	},

	KILL_PGBOUNCER(1) {
		@Override
		void inject(Stage stage) throws IOException {
			stage.restartPooler();
		}
	};

	/**
	 * How often it comes in one pass through all kinds.
	 */
	private final int weight;

	Fault(int weight) {
		this.weight = weight;
	}

	abstract void inject(Stage stage) throws IOException;

	/**
	 * Deal faults in shuffled rounds. The first round has every kind, and a kind stays in
	 * for as many rounds as its weight.
	 */
	static List<Fault> schedule(Options options) {
		Random random = new Random(options.seed());
		int rounds = options.kinds().stream().mapToInt((kind) -> kind.weight).max().orElseThrow();
		List<Fault> schedule = new ArrayList<>();
		for (int round = 0; schedule.size() < options.faults(); round = (round + 1) % rounds) {
			int first = schedule.size();
			for (Fault kind : options.kinds()) {
				if (kind.weight > round) {
					schedule.add(kind);
				}
			}
			Collections.shuffle(schedule.subList(first, schedule.size()), random);
		}
		return schedule.subList(0, options.faults());
	}

	private static void freeze(Stage stage, double fromLeases, double toLeases) {
		Worker worker = stage.any(stage.workers());
		worker.freeze();
		stage.pause(fromLeases, toLeases);
		worker.thaw();
	}

}
