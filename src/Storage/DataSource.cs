using System.Linq.Expressions;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// Something to read, as plain data: it travels to the workers like a captured value, and equal sources in one job are read once.
/// <see cref="object.ToString"/> names it for Explain.
/// </summary>
internal abstract record DataSource
{
    /// <summary>Called on the client. It throws <see cref="DryadPlanException"/> for an element type that the format cannot fill.</summary>
    public abstract SourceSchema Schema();

    /// <summary>If set, the elements are untyped rows of these columns, and the type in <see cref="Schema"/> only lists their fields.</summary>
    public Untyped.RowColumns? RowColumns { get; init; }

    /// <summary>The schema of the elements that a query sees.</summary>
    public SourceSchema ElementSchema() => RowColumns is null ? Schema() : new(Untyped.RowSource.RowShape(RowColumns, Schema().Shape));

    /// <summary>Whether its rows come in the same order each time.</summary>
    public virtual bool HasOrder => true;

    /// <summary>Called in a vertex. The splits, in the source's order, each of which becomes a partition.</summary>
    public abstract IReadOnlyList<Split> List(ScanRequest request, VertexContext context);

    /// <summary>Called in a vertex, with the request that listed the split. The reader adds to the context's counts of bytes and skipped rows.</summary>
    public abstract SplitReader Open(Split split, ScanRequest request, VertexContext context);

    /// <summary>Called in a vertex. The statistics of some of the listed pieces and of some fields, as far as metadata records them.</summary>
    public virtual SourceStatistics? Recorded(IReadOnlyList<FilePiece> pieces, int[] fields, VertexContext context) => null;

    /// <summary>Whether <see cref="Sample"/> works, so that a sort need not keep the input while it chooses boundaries.</summary>
    public virtual bool CanSample => false;

    /// <summary>Whether it can cheaply read one field of its splits, and then skip rows by a condition that is added after listing.</summary>
    public virtual bool SkipsByBounds => false;

    /// <summary>Whether its batches may have dictionary vectors, so that code for them is worth generating.</summary>
    public virtual bool HasDictionaries => false;

    /// <summary>Short pieces spread evenly over a split, which together hold about <paramref name="rows"/> rows.</summary>
    public virtual IReadOnlyList<Split> Sample(Split split, int rows) => [split];
}

/// <summary>A piece of a source that one vertex reads, as plain data.</summary>
/// <param name="Bytes">About how much work it is, as uncompressed bytes.</param>
internal abstract record Split(long Bytes)
{
    /// <summary>The sorted names of the only workers that can read it, or null if any can.</summary>
    public string[]? Workers { get; init; }
}

/// <summary>The fields that a source can deliver, and how they make an element.</summary>
/// <param name="Shape">
/// From one parameter for each field to the element. The planner looks through constructors and initializers that only store their
/// arguments, so unused fields are never requested. A string field is best a <see cref="Utf8Text"/>, shaped by its Decode method.
/// </param>
internal sealed record SourceSchema(LambdaExpression Shape)
{
    /// <summary>What is known of how a stored table lies.</summary>
    public TableLayout? Layout { get; init; }
}
