package io.pgbroker.benchmark.host;

import java.lang.invoke.MethodHandles;
import java.util.HashMap;
import java.util.Map;

import io.pgbroker.JobHandler;

import org.springframework.asm.AnnotationVisitor;
import org.springframework.asm.ClassWriter;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.context.support.GenericApplicationContext;

/**
 * Ordinary {@link JobHandler} beans for 200 job types. An annotation names one type, so
 * each needs a class of its own, and these are generated instead of written out.
 */
public final class NumberedHandlers {

	public static final int COUNT = 200;

	private static final Map<Integer, Class<?>> CLASSES = new HashMap<>();

	private NumberedHandlers() {
	}

	static String type(int number) {
		return "numbered" + number;
	}

	/**
	 * Register as many as the feature needs. The backlog has one, for its paused type.
	 */
	static void register(GenericApplicationContext context, Feature feature) {
		int count = switch (feature) {
			case TYPES -> COUNT;
			case BACKLOG -> 1;
			default -> 0;
		};
		for (int number = 0; number < count; number++) {
			context.registerBean(type(number), CLASSES.computeIfAbsent(number, NumberedHandlers::generate));
		}
	}

	/**
	 * Define a subclass of {@link Base} whose {@code handle} has the annotation.
	 */
	private static Class<?> generate(int number) {
		String base = Type.getInternalName(Base.class);
		ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
		writer.visit(Opcodes.V17, Opcodes.ACC_PUBLIC, base + number, null, base, null);
		callSuper(declare(writer, "<init>", Work.class), "<init>", Work.class);
		MethodVisitor handle = declare(writer, "handle", Payload.class);
		AnnotationVisitor annotation = handle.visitAnnotation(Type.getDescriptor(JobHandler.class), true);
		annotation.visit("value", type(number));
		annotation.visitEnd();
		callSuper(handle, "handle", Payload.class);
		try {
			return MethodHandles.lookup().defineClass(writer.toByteArray());
		}
		catch (IllegalAccessException ex) {
			throw new IllegalStateException("Could not define the handler of " + type(number), ex);
		}
	}

	private static MethodVisitor declare(ClassWriter writer, String name, Class<?> parameter) {
		return writer.visitMethod(Opcodes.ACC_PUBLIC, name, descriptor(parameter), null, null);
	}

	private static void callSuper(MethodVisitor method, String name, Class<?> parameter) {
		method.visitVarInsn(Opcodes.ALOAD, 0);
		method.visitVarInsn(Opcodes.ALOAD, 1);
		method.visitMethodInsn(Opcodes.INVOKESPECIAL, Type.getInternalName(Base.class), name, descriptor(parameter),
				false);
		method.visitInsn(Opcodes.RETURN);
		method.visitMaxs(0, 0);
	}

	private static String descriptor(Class<?> parameter) {
		return Type.getMethodDescriptor(Type.VOID_TYPE, Type.getType(parameter));
	}

	static class Base {

		private final Work work;

		Base(Work work) {
			this.work = work;
		}

		public void handle(Payload payload) {
			this.work.handle(payload);
		}

	}

}
