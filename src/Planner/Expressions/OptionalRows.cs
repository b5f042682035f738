using System.Collections.Immutable;
using System.Reflection;

namespace DryadNet.Planner.Expressions;

/// <summary>
/// Reads the right side of an outer join behind a test for null without making an object or a string.
/// <code>
/// query:   sales.LeftJoin(shops, s => s.Shop, b => b.Id, (s, b) => b == null ? null : b.Name)
/// before:  compute !found ? null : found ? Name.Decode() : ((Shop)null).Name, which may throw
/// after:   the column Name, which is null where nothing was found
/// </code>
/// </summary>
internal sealed class OptionalRows
{
    /// <summary>For a value that was read from such a row, the column that says whether there is one.</summary>
    private readonly Dictionary<Expression, Column> _readFrom = [];
    private ImmutableHashSet<Column> _found = [];

    /// <summary>A comparison of such a row with null, as its column.</summary>
    public static Expression? NullTest(Expression node) =>
        node is BinaryExpression { NodeType: ExpressionType.Equal or ExpressionType.NotEqual } test
        && (test.Method is null || Equalities.IsRecordOperator(test.Method))
        && (
            IsNull(test.Right) ? test.Left
            : IsNull(test.Left) ? test.Right
            : null
        )?.WithoutUpcasts()
            is { Type.IsValueType: false } row
        && Shapes.IsOptional(row, out Column? has, out Expression? present)
        && (Shapes.Parts(present) is not null || RowIntrinsics.IsRow(present, out _, out _))
            ? test.NodeType == ExpressionType.Equal
                ? Expression.Not(has)
                : has
            : null;

    /// <summary>Visits code that runs only if a test has the given outcome.</summary>
    public Expression Assuming(Expression test, bool outcome, Func<Expression> visit)
    {
        ImmutableHashSet<Column> before = _found;
        for (var pending = new Stack<(Expression Test, bool Outcome)>([(test, outcome)]); pending.TryPop(out var next);)
        {
            switch (next)
            {
                case (Column flag, true):
                    _found = _found.Add(flag);
                    break;
                case (UnaryExpression { NodeType: ExpressionType.Not, Method: null } not, _):
                    pending.Push((not.Operand, !next.Outcome));
                    break;
                case (BinaryExpression { Method: null } both, _)
                    when both.NodeType == (next.Outcome ? ExpressionType.AndAlso : ExpressionType.OrElse):
                    pending.Push((both.Left, next.Outcome));
                    pending.Push((both.Right, next.Outcome));
                    break;
            }
        }

        Expression visited = visit();
        _found = before;
        return visited;
    }

    /// <summary>As <see cref="Shapes.Read"/>, but a row that is known to be there is not asked again.</summary>
    public Expression? Read(Expression shape, MemberInfo member)
    {
        if (!Shapes.IsOptional(shape, out Column? has, out Expression? present) || !_found.Contains(has))
        {
            return Shapes.Read(shape, member);
        }

        Expression? value = Shapes.Read(present, member);
        if (value is not null)
        {
            _readFrom[value] = has;
        }

        return value;
    }

    /// <summary>A choice between a member of the row and its type's default is a shape again.</summary>
    public Expression Simplify(ConditionalExpression choice)
    {
        (Expression test, Expression present, Expression missing) = choice.Test
            is UnaryExpression { NodeType: ExpressionType.Not, Method: null } not
            ? (not.Operand, choice.IfFalse, choice.IfTrue)
            : (choice.Test, choice.IfTrue, choice.IfFalse);
        return test is Column has && _readFrom.GetValueOrDefault(present) == has && present.Type == choice.Type && IsNull(missing)
            ? Shapes.Optional(has, present)
            : choice;
    }

    private static bool IsNull(Expression value) =>
        value switch
        {
            ConstantExpression { Value: null } => true,
            DefaultExpression => value.Type.CanBeNull(),
            UnaryExpression { NodeType: ExpressionType.Convert, Method: null } cast => value.Type.CanBeNull() && IsNull(cast.Operand),
            _ => false,
        };
}
