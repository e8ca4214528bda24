package io.pgbroker.internal.dashboard;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;

import io.pgbroker.JobPayload;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.OutboxAdmin.Content;
import io.pgbroker.OutboxAdmin.ParkedMessage;
import io.pgbroker.internal.admin.OutboxCommands;
import io.pgbroker.internal.admin.Parameters;
import org.jspecify.annotations.Nullable;

import org.springframework.http.HttpStatus;

/**
 * The outbox, its parked messages and its latest batches.
 */
final class OutboxPage implements Page {

	private static final int PAGE_SIZE = 25;

	private static final int MAX_LISTED_KEY = 2_000;

	private final @Nullable OutboxAdmin outbox;

	OutboxPage(@Nullable OutboxAdmin outbox) {
		this.outbox = outbox;
	}

	@Override
	public Map<String, Function<Parameters, View>> routes() {
		return Map.of("/outbox", this::outbox);
	}

	private View outbox(Parameters parameters) {
		OutboxAdmin outbox = this.outbox;
		if (outbox == null) {
			return View.of("Outbox", "outbox", "Outbox");
		}
		return parameters.text("id")
			.map((id) -> one(outbox, OutboxCommands.messageId("id", id)))
			.orElseGet(() -> page(outbox, parameters.number("after").orElse(0L)));
	}

	private static View page(OutboxAdmin outbox, long after) {
		List<ParkedMessage> found = outbox.parked(after, PAGE_SIZE + 1);
		return View.of("Outbox", "outbox", "Outbox")
			.with("status", outbox.status())
			.with("rows", found.stream().limit(PAGE_SIZE).map((message) -> row(message, MAX_LISTED_KEY)).toList())
			.with("isLaterPage", after > 0)
			.with("next", (found.size() > PAGE_SIZE) ? found.get(PAGE_SIZE - 1).position() : null)
			.with("batches", outbox.batches().stream().limit(20).toList());
	}

	private static View one(OutboxAdmin outbox, UUID id) {
		return outbox.findParked(id)
			.map((message) -> View.of("Outbox", "message", "Parked message")
				.with("row", row(message, Integer.MAX_VALUE))
				.still())
			.orElseGet(() -> View.problem(HttpStatus.NOT_FOUND,
					"The message " + id + " is not parked. It may have been queued again, published or discarded."));
	}

	private static Map<String, Object> row(ParkedMessage message, int maxKey) {
		Map<String, Object> row = new HashMap<>(Map.of("message", message, "refusedAgain", message.refusals() > 1));
		String key = message.key();
		if (key != null) {
			String shown = (key.length() > maxKey) ? key.substring(0, maxKey) + "…" : key;
			row.put("shownKey", ShownText.whole(shown));
		}
		Content content = message.content();
		if (content != null) {
			row.put("shownHeaders", content.headers()
				.entrySet()
				.stream()
				.map((header) -> Map.of("name", ShownText.whole(header.getKey()), "shown", show(header.getValue())))
				.toList());
			row.put("shownValue", show(content.value()));
		}
		return row;
	}

	private static Object show(@Nullable JobPayload payload) {
		return (payload != null) ? ShownText.whole(payload) : Map.of("text", "", "remark", "null");
	}

}
