namespace DryadNet;

/// <summary>An element and where it came from.</summary>
/// <param name="Value">The element.</param>
/// <param name="Uri">Its file, as an absolute path or an s3:// uri.</param>
/// <param name="Position">Its line or row there, counted from 1.</param>
public readonly record struct Sourced<T>(T Value, string Uri, long Position);
