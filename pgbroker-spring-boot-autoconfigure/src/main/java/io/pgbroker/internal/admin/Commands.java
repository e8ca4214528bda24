package io.pgbroker.internal.admin;

import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.pgbroker.JobActionPreview;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobGroups;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobTemplate;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.internal.tenancy.Tenants;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * Turns the text that the dashboard and the endpoint receive into calls of
 * {@link JobAdmin} and the other public beans, and logs who changed what.
 */
public final class Commands {

	private static final Log audit = LogFactory.getLog("io.pgbroker.audit");

	private final Map<String, Command> commands;

	private final BulkCommands bulk;

	private final Tenants tenants;

	public Commands(JobAdmin admin, JobTemplate jobs, JobSchedules schedules, JobGroups groups,
			@Nullable OutboxAdmin outbox, Tenants tenants, InstantSource clock) {
		this.tenants = tenants;
		this.bulk = new BulkCommands(admin);
		this.commands = Stream
			.of(this.bulk.all(), new JobCommands(admin, jobs, clock).all(), new FlowCommands(admin).all(),
					new ScheduleCommands(schedules, tenants).all(), new GroupCommands(groups).all(),
					new OutboxCommands(outbox).all())
			.flatMap(List::stream)
			.collect(Collectors.toMap(Command::name, Function.identity()));
	}

	/**
	 * Carry out a command. One on many jobs stops after about a second, and says where to
	 * go on.
	 * @throws IllegalArgumentException if it makes no sense
	 */
	public CommandResult execute(String user, String subject, String verb, Parameters parameters) {
		String entry = user + ((this.tenants.current() != null) ? " of " + this.tenants.current() : "") + ": " + verb
				+ " " + subject + " " + parameters.describe(this::isTakenByAny);
		// Before it is done, since a failure may leave part of it done.
		audit.info(entry.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " "));
		check(subject, verb, parameters);
		return find(subject, verb).work().apply(parameters);
	}

	/**
	 * Say what a command on many jobs would reach.
	 */
	public JobActionPreview preview(String verb, Parameters parameters) {
		check("jobs", verb, parameters);
		return this.bulk.preview(verb, parameters);
	}

	/**
	 * Refuse a parameter that a command would ignore. The sender meant that one to narrow
	 * the change, which would otherwise reach more than was asked for.
	 * @throws IllegalArgumentException if one is unknown, or is a filter and blank
	 */
	private void check(String subject, String verb, Parameters parameters) {
		List<String> taken = find(subject, verb).parameters();
		for (String name : parameters.names()) {
			boolean blank = parameters.text(name).isEmpty();
			Assert.isTrue(taken.contains(name) || (blank && isTakenByAny(name)),
					() -> "Nothing was changed, since '" + verb + " " + subject + "' has no parameter '" + name
							+ "'. It takes " + (taken.isEmpty() ? "none" : String.join(", ", taken)) + ".");
			if (blank && subject.equals("jobs") && Queries.FILTERS.contains(name)) {
				throw Queries.blank(name);
			}
		}
	}

	private boolean isTakenByAny(String parameter) {
		return this.commands.values().stream().anyMatch((command) -> command.parameters().contains(parameter));
	}

	private Command find(String subject, String verb) {
		Command command = this.commands.get(subject + " " + verb);
		Assert.isTrue(command != null, () -> "There is no command '" + subject + " " + verb + "'. There are: "
				+ String.join(", ", new TreeSet<>(this.commands.keySet())) + ".");
		return command;
	}

}
