package io.pgbroker.internal.dashboard;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

import io.pgbroker.JobPayload;
import io.pgbroker.internal.payload.PayloadText;

/**
 * Bytes that may not be text, such as a payload or a header, as a page shows them.
 *
 * @param isBinary whether the text has each unprintable byte as an escape
 */
record ShownText(String text, int bytes, boolean isBinary, boolean isCut) {

	private static final int START_LENGTH = 5_000;

	static ShownText whole(JobPayload payload) {
		return of(payload, Integer.MAX_VALUE);
	}

	static ShownText whole(String text) {
		return whole(new JobPayload(text.getBytes(StandardCharsets.UTF_8)));
	}

	static ShownText start(JobPayload payload) {
		return of(payload, START_LENGTH);
	}

	static ShownText of(JobPayload payload, int maxLength) {
		byte[] bytes = payload.bytes();
		boolean isBinary = !PayloadText.isText(payload);
		String text = isBinary ? escape(bytes, maxLength) : payload.text();
		if (text.length() <= maxLength) {
			return new ShownText(text, bytes.length, isBinary, false);
		}
		int end = Character.isHighSurrogate(text.charAt(maxLength - 1)) ? maxLength - 1 : maxLength;
		return new ShownText(text.substring(0, end) + "…", bytes.length, isBinary, true);
	}

	/**
	 * Stops once the text is longer than what is shown.
	 */
	private static String escape(byte[] bytes, int maxLength) {
		StringBuilder text = new StringBuilder();
		for (int i = 0; i < bytes.length && text.length() <= maxLength; i++) {
			if (bytes[i] >= ' ' && bytes[i] <= '~' && bytes[i] != '\\') {
				text.append((char) bytes[i]);
			}
			else {
				text.append("\\x").append(HexFormat.of().toHexDigits(bytes[i]));
			}
		}
		return text.toString();
	}

	String remark() {
		return this.isBinary ? "not text: \\xNN is one byte" : this.text.isEmpty() ? "empty" : "";
	}

}
