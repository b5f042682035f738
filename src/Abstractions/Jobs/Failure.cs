namespace DryadNet.Jobs;

/// <summary>An exception as data, with what is known of where it was thrown.</summary>
/// <param name="Type">The exception's assembly-qualified type name.</param>
/// <param name="Message">The exception's message.</param>
/// <param name="StackTrace">The exception's stack.</param>
internal sealed record Failure(string Type, string Message, string? StackTrace)
{
    /// <summary>The exception itself, in the process that threw it. It does not travel.</summary>
    [field: NonSerialized]
    public Exception? Original { get; init; }

    public Failure? Inner { get; init; }

    /// <summary>The user's operator with its lambda.</summary>
    public string? Operator { get; init; }

    /// <summary>The file and line of the input.</summary>
    public string? Location { get; init; }

    /// <summary>Whether another attempt would meet it again.</summary>
    public Recurrence Recurrence { get; init; }

    public static Failure From(Exception exception) =>
        new(exception.GetType().AssemblyQualifiedName!, exception.Message, exception.StackTrace)
        {
            Original = exception,
            Inner = exception.InnerException is { } inner ? From(inner) : null,
        };
}
