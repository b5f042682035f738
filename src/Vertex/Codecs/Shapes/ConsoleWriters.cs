using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary><see cref="Console.Out"/> and <see cref="Console.Error"/>, which simple loggers hold, arrive as the worker's own.</summary>
internal static class ConsoleWriters
{
    private static readonly ConditionalWeakTable<TextWriter, object> Remembered = [];

    /// <summary>Whatever <see cref="TextWriter.Synchronized"/> returns has that type too, and cannot travel.</summary>
    public static bool IsTheirType(Type type) => type.Name == "SyncTextWriter" && type.DeclaringType == typeof(TextWriter);

    public static bool Includes(TextWriter writer) => IsOut(writer) is not null;

    /// <summary>For a writer that is the console's only at times, because the engine puts another in its place.</summary>
    public static void Remember(TextWriter writer, bool isOut) => Remembered.AddOrUpdate(writer, isOut);

    public static TypeShape Shape(Type type) =>
        (TypeShape)typeof(ConsoleWriters).GetMethod(nameof(ShapeOf), TypeFacts.DeclaredStatic)!.MakeGenericMethod(type).Invoke(null, null)!;

    private static bool? IsOut(TextWriter writer) =>
        writer == Console.Out ? true
        : writer == Console.Error ? false
        : Remembered.TryGetValue(writer, out object? isOut) ? (bool)isOut
        : null;

    private static TypeShape ShapeOf<T>()
        where T : TextWriter =>
        KnownSurrogates.Immutable(
            (T writer) => IsOut(writer) ?? throw new DryadException("A stream cannot be stored or sent."),
            isOut => (T)(isOut ? Console.Out : Console.Error)
        );
}
