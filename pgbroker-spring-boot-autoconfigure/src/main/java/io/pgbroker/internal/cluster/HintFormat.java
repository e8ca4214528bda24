package io.pgbroker.internal.cluster;

import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.Lane;
import io.pgbroker.internal.job.Position;
import io.pgbroker.internal.job.Span;
import io.pgbroker.internal.job.Spans;

/**
 * Hints as notification payloads. After a line that names the sender, each is one of:
 *
 * <pre>
 * ready RANK[:LAST_RANK] RUN_AT ID TYPE
 * scheduled RUN_AT
 * event NAME
 * </pre>
 *
 * Without a last rank, the jobs reach to the end of the lane. Any role can listen, so no
 * tenant is named: the receiver is told to poll instead. An empty message, which SQL
 * callers send, says the same.
 */
final class HintFormat {

	/**
	 * With the longest type names, this many stay under PostgreSQL's 8,000 bytes.
	 */
	private static final int LINES_PER_MESSAGE = 13;

	private final String sender = UUID.randomUUID() + "\n";

	List<String> print(Hints hints) {
		Set<String> lines = new LinkedHashSet<>();
		hints.ready().forEach((jobs, spans) -> spans.list().forEach((span) -> lines.add(line(jobs, span))));
		if (hints.scheduled() != null) {
			lines.add("scheduled " + hints.scheduled());
		}
		Arrays.stream(Hints.Event.values()).filter(hints::has).forEach((event) -> lines.add("event " + event));
		List<String> all = List.copyOf(lines);
		List<String> messages = new ArrayList<>();
		for (int start = 0; start < all.size(); start += LINES_PER_MESSAGE) {
			int end = Math.min(start + LINES_PER_MESSAGE, all.size());
			messages.add(this.sender + String.join("\n", all.subList(start, end)));
		}
		return messages;
	}

	private static String line(Lane lane, Span span) {
		Position from = span.from();
		return lane.tenant().isEmpty() ? "ready " + from.rank() + ":" + span.lastRank() + " " + from.runAt() + " "
				+ from.id() + " " + lane.type() : "event " + Hints.Event.POLL;
	}

	/**
	 * Read another sender's message. Anyone can notify, so what makes no sense is
	 * skipped.
	 */
	Hints parse(String message) {
		Hints hints = message.isEmpty() ? Hints.of(Hints.Event.POLL) : new Hints();
		if (!message.startsWith(this.sender)) {
			message.lines().skip(1).forEach((line) -> parse(line.split(" ", 5), hints));
		}
		return hints;
	}

	private static void parse(String[] words, Hints hints) {
		try {
			if (words[0].equals("ready") && words.length == 5) {
				String[] ranks = words[1].split(":", 2);
				Position from = new Position(Integer.parseInt(ranks[0]), time(words[2]), Long.parseLong(words[3]));
				hints.addReady(Lane.of(words[4]),
						Spans.of((ranks.length == 2) ? new Span(from, Integer.parseInt(ranks[1])) : Span.onward(from)));
			}
			else if (words[0].equals("scheduled") && words.length == 2) {
				hints.addScheduled(time(words[1]));
			}
			else if (words[0].equals("event") && words.length == 2) {
				hints.add(Hints.Event.valueOf(words[1]));
			}
		}
		catch (IllegalArgumentException | DateTimeParseException ex) {
			// Polling finds whatever it meant.
		}
	}

	/**
	 * A time that PostgreSQL cannot read back would make every later claim fail.
	 */
	private static Instant time(String text) {
		Instant time = Instant.parse(text);
		if (time.isBefore(Instant.EPOCH) || text.startsWith("+")) {
			throw new DateTimeParseException("Out of range", text, 0);
		}
		return time;
	}

}
