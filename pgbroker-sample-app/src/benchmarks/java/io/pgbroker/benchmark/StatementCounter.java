package io.pgbroker.benchmark;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Counts the Query and Execute messages in what one unencrypted connection sends to
 * PostgreSQL. A message is a type byte, then a length that includes itself, then a body.
 */
final class StatementCounter implements Consumer<byte[]> {

	private static final int HEADER_BYTES = 1 + Integer.BYTES;

	private final AtomicLong statements;

	// The start-up message has no type byte.
	private int headerRead = 1;

	private int length;

	private int bodyLeft;

	StatementCounter(AtomicLong statements) {
		this.statements = statements;
	}

	@Override
	public void accept(byte[] bytes) {
		for (byte next : bytes) {
			if (this.bodyLeft > 0) {
				this.bodyLeft--;
			}
			else {
				readHeader(next);
			}
		}
	}

	private void readHeader(byte next) {
		if (this.headerRead > 0) {
			this.length = (this.length << 8) | Byte.toUnsignedInt(next);
		}
		else if (next == 'Q' || next == 'E') {
			this.statements.incrementAndGet();
		}
		if (++this.headerRead == HEADER_BYTES) {
			this.bodyLeft = this.length - Integer.BYTES;
			this.headerRead = 0;
			this.length = 0;
		}
	}

}
