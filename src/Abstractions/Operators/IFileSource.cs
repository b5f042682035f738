namespace DryadNet.Operators;

/// <summary>The source of a <see cref="QueryRoot"/> whose elements come from files.</summary>
internal interface IFileSource
{
    /// <summary>A source of the same elements as <see cref="Sourced{T}"/>, or null if they have no files.</summary>
    object? WithSource<T>();

    /// <summary>A source of its records as <see cref="ReadResult{T}"/>, or null if the format cannot go on after a bad one.</summary>
    object? WithErrors<T>();
}
