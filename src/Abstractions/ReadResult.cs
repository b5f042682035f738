namespace DryadNet;

/// <summary>A record of a file, as its value or as why it has none.</summary>
/// <param name="Value">The element, or its type's default if there is an error.</param>
/// <param name="Error">Null if the record was read.</param>
public readonly record struct ReadResult<T>(T? Value, ReadError? Error);

/// <summary>A record that could not be read.</summary>
/// <param name="Uri">Its file.</param>
/// <param name="Line">The line on which it starts, counted from 1.</param>
/// <param name="Column">The column or property whose value does not fit, or null if the fault lies in the record as a whole.</param>
/// <param name="Text">The whole record as it stood in the file, however many lines it took, without its last line end.</param>
/// <param name="Message">What is wrong, and what to do.</param>
public sealed record ReadError(string Uri, long Line, string? Column, string Text, string Message);
