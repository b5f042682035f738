namespace DryadNet.Vertex;

/// <summary><see cref="Console.Out"/> and <see cref="Console.Error"/>, which simple loggers hold, arrive as the worker's own.</summary>
internal static class ConsoleWriters
{
    /// <summary>Whatever <see cref="TextWriter.Synchronized"/> returns has that type too, and cannot travel.</summary>
    public static bool IsTheirType(Type type) => type.Name == "SyncTextWriter" && type.DeclaringType == typeof(TextWriter);

    public static bool Includes(TextWriter writer) => writer == Console.Out || writer == Console.Error;

    public static TypeShape Shape(Type type) =>
        (TypeShape)typeof(ConsoleWriters).GetMethod(nameof(ShapeOf), TypeFacts.DeclaredStatic)!.MakeGenericMethod(type).Invoke(null, null)!;

    private static TypeShape ShapeOf<T>()
        where T : TextWriter =>
        KnownSurrogates.Immutable(
            (T writer) => Includes(writer) ? writer == Console.Out : throw new DryadException("A stream cannot be stored or sent."),
            isOut => (T)(isOut ? Console.Out : Console.Error)
        );
}
