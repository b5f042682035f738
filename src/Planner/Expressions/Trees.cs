using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Windows;

namespace DryadNet.Planner.Expressions;

/// <summary>A visitor that reports a tree too deep for the stack, and knows when it is inside a lambda.</summary>
internal abstract class TreeVisitor : ExpressionVisitor
{
    protected int LambdaDepth { get; private set; }

    [return: NotNullIfNotNull(nameof(node))]
    public override Expression? Visit(Expression? node)
    {
        RuntimeHelpers.EnsureSufficientExecutionStack();
        int depth = node?.NodeType == ExpressionType.Lambda ? 1 : 0;
        LambdaDepth += depth;
        Expression? visited = base.Visit(node);
        LambdaDepth -= depth;
        return visited;
    }
}

internal static class Trees
{
    /// <summary>Rewrites from the root down. Where the function gives a node, the walk does not go on below it.</summary>
    public static Expression Replace(this Expression tree, Func<Expression, Expression?> replace) => new Replacer(replace).Visit(tree);

    public static Expression Replace(this Expression tree, Column column, Expression value) =>
        tree.Replace(node => node == column ? value : null);

    /// <summary>The tree with a value in the place of each of its free columns.</summary>
    public static Expression WithColumns(this Expression tree, Func<Column, Expression> value)
    {
        List<Column> free = tree.FreeColumns();
        return tree.Replace(node => node is Column column && free.Contains(column) ? value(column) : null);
    }

    public static bool Contains(this Expression tree, Func<Expression, bool> test)
    {
        bool found = false;
        tree.Replace(node => (found = found || test(node)) ? node : null);
        return found;
    }

    /// <summary>The variables that a tree uses and does not declare, in the order of their first use.</summary>
    public static List<Column> FreeColumns(this Expression tree)
    {
        var free = new List<Column>();
        var seen = new HashSet<Column>();
        tree.Replace(node =>
        {
            switch (node)
            {
                case LambdaExpression lambda:
                    seen.UnionWith(lambda.Parameters);
                    break;
                case BlockExpression block:
                    seen.UnionWith(block.Variables);
                    break;
                case TryExpression attempt:
                    seen.UnionWith(attempt.Handlers.Select(handler => handler.Variable).OfType<Column>());
                    break;
                case Column column when seen.Add(column):
                    free.Add(column);
                    break;
            }

            return null;
        });
        return free;
    }

    public static Expression As(this Expression value, Type type) => value.Type == type ? value : Expression.Convert(value, type);

    /// <summary>Without the conversions around it that change only the static type of a reference.</summary>
    public static Expression WithoutUpcasts(this Expression value) =>
        value
            is UnaryExpression
        {
            NodeType: ExpressionType.Convert or ExpressionType.TypeAs,
            Method: null,
            Operand: { Type.IsValueType: false } inner
        }
        && value.Type.IsAssignableFrom(inner.Type)
            ? inner.WithoutUpcasts()
            : value;

    public static LambdaExpression? AsLambda(this Expression argument) =>
        (argument is UnaryExpression { NodeType: ExpressionType.Quote } quote ? quote.Operand : argument) as LambdaExpression;

    /// <summary>The arguments that a call or a <c>new</c> passes by reference.</summary>
    public static IEnumerable<(ParameterInfo Parameter, Expression Argument)> ByReference(this Expression? node)
    {
        MethodBase? method = node switch
        {
            MethodCallExpression call => call.Method,
            NewExpression creation => creation.Constructor,
            InvocationExpression call => call.Expression.Type.GetMethod(nameof(Action.Invoke)),
            _ => null,
        };
        return (method?.GetParameters() ?? [])
            .Where(parameter => parameter.ParameterType.IsByRef)
            .Select(parameter => (parameter, ((IArgumentProvider)node!).GetArgument(parameter.Position)));
    }

    public static bool IsOperator(this MethodInfo method) =>
        method.DeclaringType == typeof(Queryable)
        || method.DeclaringType == typeof(DryadQueryable)
        || (method.IsStatistic() && method.GetParameters()[0].ParameterType.IsAssignableTo(typeof(IQueryable)));

    /// <summary>Whether generated code can spell the value out.</summary>
    public static bool IsLiteral(object? value) =>
        value is null or string or decimal or Enum or Type or DateTime || value.GetType().IsPrimitive;

    /// <summary>
    /// The constant that names the method, if the call is how compilers write a method group:
    /// method.CreateDelegate(type, target), or Delegate.CreateDelegate(type, target, method).
    /// </summary>
    public static ConstantExpression? MethodOfGroup(MethodCallExpression e) =>
        e.Method.Name == nameof(MethodInfo.CreateDelegate)
        && e.Arguments is [ConstantExpression { Value: Type }, _, ..]
        && (e.Object ?? e.Arguments.ElementAtOrDefault(2)) is ConstantExpression { Value: MethodInfo } method
            ? method
            : null;

    public static Expression Member(this Expression owner, string name) => Expression.PropertyOrField(owner, name);

    public static Expression Call(Type owner, string method, Type[]? typeArguments, params Expression[] arguments) =>
        Expression.Call(owner, method, typeArguments, arguments);

    /// <summary>Values as one: the only one, or pairs of the first and the rest.</summary>
    public static Expression Tuple(params ReadOnlySpan<Expression> values)
    {
        Expression tuple = values[^1];
        for (int i = values.Length - 2; i >= 0; i--)
        {
            tuple = Expression.New(
                typeof(ValueTuple<,>).MakeGenericType(values[i].Type, tuple.Type).GetConstructors()[0],
                values[i],
                tuple
            );
        }

        return tuple;
    }

    /// <summary>One of so many values that <see cref="Tuple"/> has made one.</summary>
    public static Expression Item(Expression tuple, int index, int count)
    {
        for (int i = 0; i < index; i++)
        {
            tuple = tuple.Member("Item2");
        }

        return index == count - 1 ? tuple : tuple.Member("Item1");
    }

    public static bool CanBeNull(this Type type) => !type.IsValueType || Nullable.GetUnderlyingType(type) is not null;

    public static Expression IsNotNull(this Expression value) =>
        value.Type == typeof(Utf8Text) ? Expression.Not(value.Member(nameof(Utf8Text.IsNull)))
        : !value.Type.CanBeNull() ? Expression.Constant(true)
        : value.Type.IsValueType ? value.Member(nameof(Nullable<>.HasValue))
        : Expression.ReferenceNotEqual(value, Expression.Constant(null, value.Type));

    /// <summary>The T of a sequence type's <see cref="IEnumerable{T}"/>.</summary>
    public static Type? ElementType(this Type sequence) =>
        (IsEnumerable(sequence) ? sequence : Array.Find(sequence.GetInterfaces(), IsEnumerable))?.GenericTypeArguments[0];

    private static bool IsEnumerable(Type type) => type.IsGenericType && type.GetGenericTypeDefinition() == typeof(IEnumerable<>);

    private sealed class Replacer(Func<Expression, Expression?> replace) : TreeVisitor
    {
        [return: NotNullIfNotNull(nameof(node))]
        public override Expression? Visit(Expression? node) => node is null ? null : replace(node) ?? base.Visit(node);
    }
}
