namespace DryadNet.Operators;

/// <summary>The source of a <see cref="QueryRoot"/> whose elements come from files.</summary>
internal interface IFileSource
{
    /// <summary>A source of the same elements as <see cref="Sourced{T}"/>.</summary>
    object WithSource<T>();
}
