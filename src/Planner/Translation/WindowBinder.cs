using System.Diagnostics.CodeAnalysis;
using DryadNet.Windows;

namespace DryadNet.Planner.Translation;

/// <summary>
/// Turns what a selector asks of its <see cref="WindowRow{T}"/> into window functions. Whatever is left gets a real one, for which the
/// elements of each window are collected.
/// </summary>
/// <param name="translator">Inlines the times of frames.</param>
/// <param name="rows">The input of the window.</param>
/// <param name="keys">The window's keys.</param>
/// <param name="usesIntrinsics">Whether text and decimals are lowered.</param>
internal sealed partial class WindowBinder(Translator translator, Relation rows, IReadOnlyList<KeyColumn> keys, bool usesIntrinsics)
    : TreeVisitor
{
    private static readonly Expression NoRank = Expression.Constant(0L);

    private readonly Type _element = rows.Shape.Type;
    private readonly List<WindowNeighbour> _neighbours = [];
    private readonly List<WindowFrame> _frames = [];

    /// <summary>The elements that the selector reads, by their offsets from the current one.</summary>
    private readonly OrderedDictionary<long, (Column Parameter, Expression Shape)> _elements = [];
    private Column _row = null!;

    /// <summary>The keys of the latest sort.</summary>
    public IReadOnlyList<SortKey> Ties { get; init; } = [];

    public bool HasLostTies { get; init; }

    public WindowFunctions Functions =>
        field ??= new(keys, Expression.Parameter(typeof(long), "rowNumber"), _neighbours, _frames) { Ties = Ties };

    /// <summary>The shapes for the parameters of the bound selector.</summary>
    public Expression[] Arguments => [.. _elements.Values.Select(element => element.Shape)];

    /// <summary>The selector over the columns of <see cref="Functions"/>, with a parameter for each element that it reads.</summary>
    public LambdaExpression Bind(LambdaExpression selector)
    {
        _row = selector.Parameters[0];
        Expression body = Visit(selector.Body).As(selector.ReturnType);
        return Expression.Lambda(body, _elements.Values.Select(element => element.Parameter));
    }

    protected override Expression VisitParameter(Column node) =>
        node != _row ? node
        : HasLostTies ? Row(NoRank, NoRank)
        : Row(RankOf(Functions.Rank), RankOf(Functions.DenseRank));

    protected override Expression VisitMember(MemberExpression node) =>
        node.Expression != _row
            ? base.VisitMember(node)
            : node.Member.Name switch
            {
                nameof(WindowRow<>.Current) => ElementAt(0),
                nameof(WindowRow<>.RowNumber) => Functions.RowNumber,
                nameof(WindowRow<>.Rank) => RankOf(Functions.Rank),
                nameof(WindowRow<>.DenseRank) => RankOf(Functions.DenseRank),
                _ => node.Update(Row(NoRank, NoRank)),
            };

    protected override Expression VisitMethodCall(MethodCallExpression node) =>
        node.Object == _row
            ? Neighbour(node) ?? (Expression)node.Update(Row(NoRank, NoRank), Visit(node.Arguments))
            : OfFrame(node) ?? base.VisitMethodCall(node);

    /// <summary>Whether no row has a say in an expression.</summary>
    private static bool IsClosed(Expression value) => value.FreeColumns().Count == 0 && !value.Contains(node => node is QueryReference);

    private static bool IsKnown(Expression argument, [NotNullWhen(true)] out long? number)
    {
        number =
            !IsClosed(argument) || Effects.MayAct(argument)
                ? null
                : CapturedValue.Evaluate(argument) switch
                {
                    TimeSpan span => span.Ticks,
                    int count => count,
                    var other => (long?)other,
                };
        return number is not null;
    }

    /// <summary>A lambda's body for a value, or the call of a delegate.</summary>
    private static Expression Applied(Expression function, Column value) =>
        function is LambdaExpression lambda && ChangedParameters.Localize(lambda) is var own
            ? own.Body.Replace(own.Parameters[0], value.As(own.Parameters[0].Type)).As(lambda.ReturnType)
            : Expression.Invoke(function, value);

    private Column RankOf(Column rank) =>
        HasLostTies ? throw SortTies.Lost()
        : Ties.Count == 0 ? Functions.RowNumber
        : rank;

    private Expression Row(Expression rank, Expression denseRank) =>
        Trees.Call(typeof(CollectedWindow), nameof(CollectedWindow.Row), [_element], Collected, Functions.RowNumber, rank, denseRank);

    private Column ElementAt(long offset)
    {
        if (!_elements.TryGetValue(offset, out (Column Parameter, Expression Shape) element))
        {
            var names = new Renaming();
            _elements[offset] = element = (
                Expression.Parameter(_element, "element"),
                offset == 0 ? rows.Shape : Shapes.Rebase(rows.Shape, names.Of)
            );
            _neighbours.Add(new WindowNeighbour(offset, Expression.Parameter(typeof(bool), "exists"), names.Bindings));
        }

        return element.Parameter;
    }

    /// <summary>The selector of Lag or Lead runs after the window, on the columns of the other row, and so only where LINQ would call it.</summary>
    private ConditionalExpression? Neighbour(MethodCallExpression call)
    {
        if (
            call.Method.Name is not (nameof(WindowRow<>.Lag) or nameof(WindowRow<>.Lead))
            || !IsKnown(call.Arguments[2], out long? distance)
        )
        {
            return null;
        }

        long offset = call.Method.Name == nameof(WindowRow<>.Lag) ? -distance.Value : distance.Value;
        Expression value = Visit(Applied(call.Arguments[0], ElementAt(offset)));
        return Expression.Condition(
            _neighbours.Find(neighbour => neighbour.Offset == offset)!.Exists,
            value.As(call.Type),
            Visit(call.Arguments[1]).As(call.Type)
        );
    }
}
