using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>What a survey found of a source, as plain data.</summary>
/// <param name="Columns">Each has its type.</param>
/// <param name="IsOpen">Whether rows beyond the sample may have other columns.</param>
internal sealed record SourceColumns(RowColumn[] Columns, bool IsOpen = false)
{
    /// <summary>Columns whose types are declared.</summary>
    public SourceColumns(CellField[] fields)
        : this(Array.ConvertAll(fields, field => RowColumn.Of(field.Name) with { Type = field.Type })) { }

    /// <summary>Whether some rows were not looked at, and might have changed the types.</summary>
    public bool IsSample { get; init; }

    /// <summary>The rows that were looked at and are bad whatever the types, such as ragged ones.</summary>
    public long BadRows { get; init; }

    /// <summary>What ended the sample early. The job reports it, if it comes that far.</summary>
    public string? Problem { get; init; }
}

/// <summary>
/// A source of <see cref="DryadRow"/> before its columns are known, as plain data. Each job first has them found by a vertex, since
/// perhaps only workers can reach the data. It then reads the format's typed source, whose element is a class that is emitted for those
/// columns, and makes rows from that source's fields.
/// </summary>
internal abstract record RowSource : IFileSource
{
    /// <summary>How many rows suggest the types of a text format's columns.</summary>
    public const int SampledRows = 20_480;

    /// <summary>The name of a field that is no column. It keeps a class from being empty, and holds the other properties in JSON.</summary>
    protected const string Spare = "\0";

    public static readonly MethodInfo OfCells = new Func<RowColumns, object?[], DryadRow>(DryadRow.Of).Method;

    protected enum Wrapping
    {
        None,
        Source,
        Errors,
    }

    protected virtual bool CanReject => false;

    private Wrapping Wrapped { get; init; }

    /// <summary>The row of a typed source's element, which must be an emitted class.</summary>
    public static LambdaExpression RowShape(RowColumns columns, LambdaExpression typed)
    {
        IEnumerable<MemberBinding> cells = ((MemberInitExpression)typed.Body).Bindings.Take(columns.Count + (columns.IsOpen ? 1 : 0));
        return Expression.Lambda(Row(columns, cells.Select(cell => ((MemberAssignment)cell).Expression)), typed.Parameters);
    }

    public static MethodCallExpression Row(RowColumns columns, IEnumerable<Expression> cells) => Row(Expression.Constant(columns), cells);

    public static MethodCallExpression Row(Expression columns, IEnumerable<Expression> cells) =>
        Expression.Call(
            OfCells,
            columns,
            Expression.NewArrayInit(typeof(object), cells.Select(cell => Expression.Convert(cell, typeof(object))))
        );

    /// <summary>Called in a vertex. A text format looks at no more than about so many rows.</summary>
    public abstract SourceColumns Survey(VertexContext context, long rows = SampledRows);

    /// <summary>Called on the client.</summary>
    public DataSource With(SourceColumns found)
    {
        IEnumerable<(string, Type)> fields = found.Columns.Select(column =>
            (column.Name, column.Rule is TextRule ? typeof(string) : EmittedRecords.FieldFor(column.Type!))
        );
        Type record = EmittedRecords.Of(found.IsOpen || found.Columns.Length == 0 ? fields.Append((Spare, typeof(string))) : fields);
        DataSource typed = Typed(record) with { RowColumns = new RowColumns(found.Columns, found.IsOpen) };
        return Wrapped switch
        {
            Wrapping.Source => (DataSource)((FileSource)typed).WithSource<DryadRow>(),
            Wrapping.Errors => (DataSource)((FileSource)typed).WithErrors<DryadRow>()!,
            _ => typed,
        };
    }

    public virtual object? WithSource<T>() => Wrapped == Wrapping.None ? this with { Wrapped = Wrapping.Source } : null;

    public object? WithErrors<T>() => Wrapped == Wrapping.None && CanReject ? this with { Wrapped = Wrapping.Errors } : null;

    public sealed override string ToString() => Typed(typeof(DryadRow)).ToString();

    /// <summary>The format's source of these elements.</summary>
    protected abstract DataSource Typed(Type element);
}

/// <summary>The one stage of the job that finds the columns of its captured source.</summary>
internal sealed class SurveyProgram : StageProgram
{
    private PartitionWriter<Cell<SourceColumns>> _results = null!;

    protected override IStageOutput Start() => _results = Own(new PartitionWriter<Cell<SourceColumns>>(this));

    protected override void RunPartition()
    {
        SourceColumns found = Capture<RowSource>(0).Survey(Context);
        _results.Append().Value = found;
        _results.Flush();
    }
}
