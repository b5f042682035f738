using System.Linq.Expressions;
using System.Reflection;

namespace DryadNet.Windows;

/// <summary>What every context has to read alike from the selector of a window.</summary>
internal static class WindowSelectors
{
    /// <summary>DryadStatistics lies in a later assembly, since it needs the hashes of keys.</summary>
    public static bool IsStatistic(this MethodInfo method) => method.DeclaringType is { Name: "DryadStatistics", Namespace: "DryadNet" };

    /// <summary>Whether it reads a rank, or hands the row to code that might.</summary>
    public static bool MayReadRanks(LambdaExpression selector)
    {
        var finder = new RankFinder(selector.Parameters[0]);
        finder.Visit(selector.Body);
        return finder.Found;
    }

    /// <summary>A sketch cannot follow a frame that moves, so the approximate percentile of such a frame is the exact one.</summary>
    public static Expression<TDelegate> WithExactPercentiles<TDelegate>(Expression<TDelegate> selector) =>
        (Expression<TDelegate>)new PercentileRewriter(selector.Parameters[0]).Visit(selector);

    private sealed class RankFinder(ParameterExpression row) : ExpressionVisitor
    {
        public bool Found { get; private set; }

        protected override Expression VisitParameter(ParameterExpression node)
        {
            Found |= node == row;
            return node;
        }

        protected override Expression VisitMember(MemberExpression node) =>
            node.Expression == row && node.Member.Name is not (nameof(WindowRow<>.Rank) or nameof(WindowRow<>.DenseRank))
                ? node
                : base.VisitMember(node);

        protected override Expression VisitMethodCall(MethodCallExpression node) =>
            node.Object == row ? node.Update(row, Visit(node.Arguments)) : base.VisitMethodCall(node);
    }

    private sealed class PercentileRewriter(ParameterExpression row) : ExpressionVisitor
    {
        protected override Expression VisitMethodCall(MethodCallExpression node) =>
            node.Method.IsStatistic() && node.Method.Name == "ApproximatePercentile" && Moves(node.Arguments[0])
                ? Expression.Call(node.Method.DeclaringType!, "Percentile", node.Method.GetGenericArguments(), [.. Visit(node.Arguments)])
                : base.VisitMethodCall(node);

        private bool Moves(Expression frame) =>
            frame switch
            {
                MethodCallExpression { Object: null, Arguments: [var source, ..] } step => step.Method.DeclaringType == typeof(Enumerable)
                    && Moves(source),
                MethodCallExpression call => call.Object == row
                    && call.Method.Name is nameof(WindowRow<>.Rows) or nameof(WindowRow<>.Within),
                MemberExpression member => member.Expression == row && member.Member.Name == nameof(WindowRow<>.Running),
                _ => false,
            };
    }
}
