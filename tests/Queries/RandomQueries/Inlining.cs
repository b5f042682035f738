using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Tests.RandomQueries;

/// <summary>
/// Lets one lambda use another, as <c>f.On(x)</c>, and then pastes f's body there, so that the planner sees plain lambdas.
/// </summary>
internal static class Inlining
{
    private static readonly ConditionalWeakTable<LambdaExpression, Delegate> Compiled = [];

    public static TResult On<T, TResult>(this Expression<Func<T, TResult>> lambda, T argument) =>
        ((Func<T, TResult>)Compiled.GetValue(lambda, l => l.Compile()))(argument);

    public static TResult On<T1, T2, TResult>(this Expression<Func<T1, T2, TResult>> lambda, T1 first, T2 second) =>
        ((Func<T1, T2, TResult>)Compiled.GetValue(lambda, l => l.Compile()))(first, second);

    public static Expression<Func<T, TResult>> Inline<T, TResult>(Expression<Func<T, TResult>> lambda) =>
        (Expression<Func<T, TResult>>)new Paster().Visit(lambda)!;

    public static IQueryable<T> Inline<T>(this IQueryable<T> query) =>
        new Paster().Visit(query.Expression) is { } pasted && pasted != query.Expression ? query.Provider.CreateQuery<T>(pasted) : query;

    private static object? Read(Expression? node) =>
        node switch
        {
            MemberExpression { Member: FieldInfo field } member => field.GetValue(Read(member.Expression)),
            MemberExpression { Member: PropertyInfo property } member => property.GetValue(Read(member.Expression)),
            _ => ((ConstantExpression?)node)?.Value,
        };

    /// <summary>Keeps what is shared in the tree shared.</summary>
    private sealed class Paster : ExpressionVisitor
    {
        private readonly Dictionary<Expression, Expression> _done = [];

        public override Expression? Visit(Expression? node) =>
            node is null ? null
            : _done.TryGetValue(node, out Expression? done) ? done
            : _done[node] = base.Visit(node);

        protected override Expression VisitMethodCall(MethodCallExpression node)
        {
            if (node.Method.DeclaringType != typeof(Inlining))
            {
                return base.VisitMethodCall(node);
            }

            var lambda = (LambdaExpression)Read(node.Arguments[0])!;
            var inner = new Paster();
            foreach ((ParameterExpression parameter, Expression argument) in lambda.Parameters.Zip(node.Arguments.Skip(1)))
            {
                inner._done[parameter] = Visit(argument)!;
            }

            return inner.Visit(lambda.Body)!;
        }
    }
}
