using System.Reflection;

namespace DryadNet.Planner.CodeGen;

/// <summary>
/// The <see cref="ColumnVector{T}"/> variables of one generated method whose row is <c>i</c>, and the expressions that it computes once for
/// each entry of a dictionary.
/// </summary>
/// <param name="scope">The method.</param>
/// <param name="mayBeCoded">Whether its source ever gives dictionaries.</param>
internal sealed class BatchColumns(Scope scope, bool mayBeCoded)
{
    private readonly Dictionary<Column, string> _vectors = [];
    private readonly Dictionary<Column, Column> _codes = [];

    public string this[Column column] => _vectors[column];

    public bool Has(Column column) => _vectors.ContainsKey(column);

    public string Add(Column column) => _vectors[column] = scope.Owner.NewName("column");

    /// <summary>Within the loop: declares the codes that <see cref="Remembering"/> has used.</summary>
    public void DeclareCodes()
    {
        foreach ((Column column, Column code) in _codes)
        {
            scope.Declare(code, $"{this[column]}.Code(i)");
        }
    }

    /// <summary>Before the loop: the expression, with each costly pure part that reads one column taken from its <see cref="EntryResults{T}"/>.</summary>
    public Expression Remembering(Expression tree) =>
        mayBeCoded && BatchSteps.IsSmall(tree)
            ? tree.Replace(node =>
                OutlastsItsBatch(node) && node.FreeColumns() is [var column] && Has(column) && IsOfItsColumnsAlone(node)
                    ? IsCostly(node)
                        ? Remembered(node, column)
                        : node
                    : IsWrittenInline(node)
                        ? null
                        : node
            )
            : tree;

    /// <summary>Whether equal columns give it equal values throughout an attempt.</summary>
    public static bool IsOfItsColumnsAlone(Expression tree) => Effects.IsPure(tree) && !tree.Contains(node => node == StageValue.Partition);

    /// <summary>Whether it takes longer than looking its result up.</summary>
    public static bool IsCostly(Expression tree) =>
        tree.Contains(node =>
            node switch
            {
                MethodCallExpression call => Nullable.GetUnderlyingType(call.Method.DeclaringType!) is null,
                BinaryExpression { Method.DeclaringType: var type } => type == typeof(decimal)
                    || type == typeof(DecimalMath)
                    || type == typeof(string),
                UnaryExpression { Method: not null } => node.FreeColumns().Count > 0,
                MemberExpression { Member: PropertyInfo { DeclaringType: var type } } => type == typeof(DateOnly)
                    || type == typeof(DateTime),
                _ => false,
            }
        );

    /// <summary>Whether its value may be kept for later batches. A text that had to be built is freed when its batch ends.</summary>
    private static bool OutlastsItsBatch(Expression value) =>
        Effects.IsBuiltIn(value.Type) && (value.Type != typeof(Utf8Text) || !value.Contains(node => node == StageValue.Texts));

    /// <summary>The other nodes may become closures or local functions, which cannot reach a variable that is a ref struct.</summary>
    private static bool IsWrittenInline(Expression node) =>
        node.Type != typeof(void)
        && !node.CanReduce
        && !node.ByReference().Any()
        && node
            is BinaryExpression { Conversion: null, NodeType: not ExpressionType.Assign }
                or UnaryExpression { NodeType: not (ExpressionType.Throw or ExpressionType.Quote) }
                or ConditionalExpression
                or MethodCallExpression
                or MemberExpression
                or NewExpression;

    private ConditionalExpression Remembered(Expression value, Column column)
    {
        ClassWriter owner = scope.Owner;
        Column code = _codes.GetValueOrDefault(column) ?? (_codes[column] = Expression.Parameter(typeof(int), "code")),
            view = Expression.Parameter(typeof(EntryResults<>.View).MakeGenericType(value.Type), "results");
        string field = owner.Field("results", owner.TypeOf(typeof(EntryResults<>).MakeGenericType(value.Type)), "new()");
        scope.Code.Line($"var {scope.NameFor(view)} = {field}.For({this[column]}.Dictionary, {this[column]}.Values.Length);");
        return Expression.Condition(
            Expression.Call(view, nameof(EntryResults<>.View.Has), null, code),
            Expression.Call(view, nameof(EntryResults<>.View.Get), null, code),
            Expression.Call(view, nameof(EntryResults<>.View.Keep), null, code, value)
        );
    }
}
