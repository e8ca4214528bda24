package io.pgbroker.chaos;

import java.nio.file.Files;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;

import io.pgbroker.chaos.Invariant.Violation;

/**
 * One run: faults under load, a drain, and the check of the ledger.
 */
final class Chaos {

	private Chaos() {
	}

	static Report run(Rig rig, Options options) throws Exception {
		long startedAt = System.nanoTime();
		Console.print("Chaos run with seed " + options.seed() + ". Logs are in " + rig.directory());
		Stage stage = new Stage(rig, options);
		Ticks.start(rig.producer().node());
		AutoCloseable flows = rig.closeLater(Flows.start(rig.producer().node()));
		Signaller signaller = rig.closeLater(new Signaller(rig.producer().node(), options.seed()));
		List<Fault> faults = Fault.schedule(options);
		for (int i = 0; i < faults.size(); i++) {
			stage.awaitFlow();
			Console.print(String.format(Locale.ROOT, "%tT  fault %d of %d, after %,d jobs: %s",
					LocalTime.now(ZoneId.systemDefault()), i + 1, faults.size(), stage.load().committed(),
					faults.get(i)));
			faults.get(i).inject(stage);
		}
		stage.awaitEachWorker();
		stage.load().finishAt(options.jobs());
		Ticks.stop(rig.producer().node());
		flows.close();
		signaller.finish();
		rig.drain();
		stage.workers().forEach(Worker::stop);
		List<Violation> violations = rig.check();
		Report report = new Report(options.seed(), rig.jdbc().queryForObject("SHOW server_version", String.class),
				Waits.since(startedAt), Report.figures(rig.jdbc(), stage.load().rolledBack()), faults, violations);
		Console.print(report.text());
		Files.writeString(rig.directory().resolve("report.txt"), report.text());
		return report;
	}

}
