using System.Reflection;

namespace DryadNet.Planner.CodeGen;

/// <summary>
/// Finds out whether a loop only reads the mutable objects in a materialized table's rows, as <c>points.Sum(p => p.X[0])</c> does. Such a
/// loop works on the table's own objects. One that might change an object, or pass it on, gets copies.
/// </summary>
internal sealed class ObjectReads : TreeVisitor
{
    /// <summary>The columns that hold an object of the table, or a mutable part of one.</summary>
    private readonly HashSet<Column> _shared;
    private bool _escapes;

    private ObjectReads(IEnumerable<Column> columns) => _shared = [.. columns.Where(column => !Codec.IsImmutable(column.Type))];

    /// <param name="columns">The table's columns.</param>
    /// <param name="steps">The loop's steps.</param>
    /// <param name="last">What the end of the loop evaluates or stores.</param>
    public static bool AreAll(IEnumerable<Column> columns, IEnumerable<RowNode> steps, IEnumerable<Expression> last)
    {
        var reads = new ObjectReads(columns);
        if (reads._shared.Count == 0)
        {
            return false;
        }

        foreach (RowNode step in steps)
        {
            reads.VisitStep(step);
        }

        reads.VisitAll(last);
        return !reads._escapes;
    }

    public override Expression? Visit(Expression? node)
    {
        if (node is null || _escapes)
        {
            return node;
        }

        _escapes |= ChangedParameters.WrittenBy(node).Any(IsPath);
        if (IsPath(node))
        {
            _escapes |= !Codec.IsImmutable(node.Type);
            return Read(node);
        }

        if (
            node is MethodCallExpression { Arguments: [var items, ..] } call
            && IsPath(items)
            && ArgumentUse.IsEnumeratedBy(call.Method, items.Type)
        )
        {
            node = call.Update(null, [Read(items), .. call.Arguments.Skip(1)]);
        }

        return base.Visit(ArgumentUse.Rewrite(node, HoldsPath, (argument, use) => use.OnlyReads ? Read(argument) : argument));
    }

    /// <summary>The object of which an expression reads a field, an item or the length. Null if it does anything else.</summary>
    private static Expression? OwnerOf(Expression node) =>
        node switch
        {
            MemberExpression { Member: FieldInfo or PropertyInfo } member when Members.FieldOf(member.Member) is not null =>
                member.Expression,
            BinaryExpression { NodeType: ExpressionType.ArrayIndex } item => item.Left,
            UnaryExpression { NodeType: ExpressionType.ArrayLength } length => length.Operand,
            MethodCallExpression call when ArgumentUse.IsListItem(call.Method) => call.Object,
            _ => null,
        };

    /// <summary>Whether it is a shared column, or leads from one through fields and items, as <c>p.X[i]</c> does.</summary>
    private bool IsPath(Expression node) => node is Column column ? _shared.Contains(column) : OwnerOf(node) is { } owner && IsPath(owner);

    private bool HoldsPath(Expression node) => IsPath(node) || Shapes.Parts(node)?.Any(HoldsPath) == true;

    /// <summary>Accepts the paths that are a value or its members. Visits their indexes and the other members, and returns a stand-in.</summary>
    private DefaultExpression Read(Expression value)
    {
        if (IsPath(value))
        {
            for (Expression? node = value; node is not null; node = OwnerOf(node))
            {
                Visit((node as BinaryExpression)?.Right ?? (node as MethodCallExpression)?.Arguments[0]);
            }
        }
        else if (Shapes.Parts(value) is { } parts)
        {
            parts.ToList().ForEach(part => Read(part));
        }
        else
        {
            Visit(value);
        }

        return Expression.Default(value.Type);
    }

    private void VisitStep(RowNode step)
    {
        (Column? defined, Expression? path) = step switch
        {
            ComputeNode compute => (compute.Column, compute.Value),
            UnnestNode { Sequence.Type.IsSZArray: true } unnest => (unnest.Item, unnest.Sequence),
            _ => (null, null),
        };
        if (defined is null || path is null || !IsPath(path))
        {
            VisitAll(step.Expressions);
            return;
        }

        Read(path);
        _shared.UnionWith(Codec.IsImmutable(defined.Type) ? [] : [defined]);
    }

    private void VisitAll(IEnumerable<Expression> values)
    {
        foreach (Expression value in values)
        {
            Visit(value);
        }
    }
}
