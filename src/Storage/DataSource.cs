using System.Collections.Immutable;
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

    /// <summary>Called in a vertex. The splits, in the source's order, each of which becomes a partition.</summary>
    public abstract IReadOnlyList<Split> List(ScanRequest request, VertexContext context);

    /// <summary>Called in a vertex, with the request that listed the split. The reader adds to the context's counts of bytes and skipped rows.</summary>
    public abstract SplitReader Open(Split split, ScanRequest request, VertexContext context);

    /// <summary>Whether <see cref="Sample"/> works, so that a sort need not keep the input while it chooses boundaries.</summary>
    public virtual bool CanSample => false;

    /// <summary>Short pieces spread evenly over a split, which together hold about <paramref name="rows"/> rows.</summary>
    public virtual IReadOnlyList<Split> Sample(Split split, int rows) => [split];
}

/// <summary>A piece of a source that one vertex reads, as plain data.</summary>
/// <param name="Bytes">About how much work it is, as uncompressed bytes.</param>
internal abstract record Split(long Bytes);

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

/// <summary>How a table's partitions lie. A key is a path of members from the element, such as "Customer.Id", or "" for the element.</summary>
/// <param name="PartitionCount">How many partitions it has.</param>
/// <param name="HashKeys">The keys whose stable hash placed each element; empty if none did.</param>
/// <param name="Order">The keys that the whole table is sorted by; empty if none.</param>
internal sealed record TableLayout(int PartitionCount, ImmutableArray<LayoutKey> HashKeys, ImmutableArray<LayoutKey> Order)
{
    public LayoutRanges? Ranges { get; init; }
}

/// <param name="Key">The key whose place among the boundaries chose each element's partition.</param>
/// <param name="Boundaries">The bytes of the key that starts each partition but the first, in base 64.</param>
internal sealed record LayoutRanges(LayoutKey Key, string Boundaries);

/// <param name="Path">The members that lead to the key.</param>
/// <param name="Form">The planner's name for the type and comparer under which the key was hashed or compared.</param>
/// <param name="Descending">For an order, its direction.</param>
internal sealed record LayoutKey(string Path, string Form, bool Descending = false);

/// <summary>What a query needs of a source.</summary>
/// <param name="Fields">Indexes of the shape's parameters. Column i of a batch is field <c>Fields[i]</c>.</param>
/// <param name="Conditions">What every wanted row satisfies. The query tests them again, so a source uses those that it can.</param>
internal sealed record ScanRequest(int[] Fields, ScanCondition[] Conditions)
{
    /// <summary>Whether a split must be exactly one whole file.</summary>
    public bool WholeFiles { get; init; }
}

/// <summary>A condition on fields, with C#'s meaning: null equals null, and no ordering holds for null or NaN.</summary>
internal abstract record ScanCondition;

/// <summary>A field against a value of the field's type without Nullable (a string for text, compared ordinally), or null.</summary>
internal sealed record FieldComparison(int Field, ExpressionType Operator, object? Value) : ScanCondition;

internal sealed record AllOf(ScanCondition Left, ScanCondition Right) : ScanCondition;

internal sealed record AnyOf(ScanCondition Left, ScanCondition Right) : ScanCondition;
