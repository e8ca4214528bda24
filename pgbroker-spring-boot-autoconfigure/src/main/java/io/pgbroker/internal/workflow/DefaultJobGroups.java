package io.pgbroker.internal.workflow;

import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

import io.pgbroker.JobGroup;
import io.pgbroker.JobGroups;
import io.pgbroker.JobRequest;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.enqueue.NewJob;
import io.pgbroker.internal.support.Names;
import io.pgbroker.internal.tenancy.Tenants;
import io.pgbroker.internal.transaction.CallerTransactions;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the callbacks first, and only then touches the caller's transaction.
 */
public final class DefaultJobGroups implements JobGroups {

	private final JobEncoder encoder;

	private final CallerTransactions transactions;

	public DefaultJobGroups(JobEncoder encoder, CallerTransactions transactions) {
		this.encoder = encoder;
		this.transactions = transactions;
	}

	@Override
	public long open(String name, @Nullable Object onSuccess, @Nullable Object onCompletion) {
		String checked = Names.check("A group's name", name);
		String tenant = Stream.of(onSuccess, onCompletion)
			.map((callback) -> (callback instanceof JobRequest request) ? request.getTenant() : null)
			.filter(Objects::nonNull)
			.findFirst()
			.orElse(null);
		String stamp = Tenants.stamp(tenant, this.transactions.tenants().current());
		String current = stamp.isEmpty() ? null : stamp;
		NewJob success = (onSuccess != null) ? this.encoder.encodeForLater(onSuccess, current) : null;
		NewJob completion = (onCompletion != null) ? this.encoder.encodeForLater(onCompletion, current) : null;
		return this.transactions.writeAs(stamp,
				(sql, hints) -> new GroupStore(sql).open(checked, stamp, success, completion));
	}

	@Override
	public boolean seal(long id) {
		return this.transactions.write((sql, hints) -> new GroupStore(sql).seal(id, hints));
	}

	@Override
	public boolean cancel(long id) {
		return this.transactions.write((sql, hints) -> new GroupStore(sql).cancel(id, hints));
	}

	@Override
	public long retryFailed(long id) {
		return this.transactions.write((sql, hints) -> new GroupStore(sql).retryFailed(id, hints));
	}

	@Override
	public Optional<JobGroup> find(long id) {
		return this.transactions.read((sql) -> new GroupStore(sql).find(id));
	}

}
