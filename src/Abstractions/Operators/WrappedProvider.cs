using System.Linq.Expressions;
using System.Reflection;

namespace DryadNet.Operators;

/// <summary>
/// A context's provider behind another library's, such as LinqKit's. Every query goes through that wrapper, which may rewrite it when it
/// is built or only when it is run.
/// </summary>
internal sealed class WrappedProvider(IQueryProvider wrapper, IDryadProvider inner) : IDryadProvider
{
    private const BindingFlags Fields = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    /// <summary>What runs the query if it is a context's, wrapped or not. Otherwise null.</summary>
    public static IDryadProvider? Of(IQueryable query) =>
        query.Provider switch
        {
            IDryadProvider ours => ours,
            EnumerableQuery => null,
            var other => (HeldBy(other) ?? OwnerOf(query.Expression)) is { } inner ? new WrappedProvider(other, inner) : null,
        };

    /// <summary>The expression of a context's query, as its wrappers would hand it to the context.</summary>
    public static Expression ExpressionOf(IQueryable query) => Of(query)?.Unwrap(query.Expression) ?? query.Expression;

    /// <summary>The expression that a call of <see cref="Unwrap"/> has sent down, if this is one.</summary>
    public static Expression? SentDown(Expression node) =>
        node is MethodCallExpression { Method.Name: nameof(Reveal) } call && call.Method.DeclaringType == typeof(WrappedProvider)
            ? call.Arguments[0]
            : null;

    public Expression Unwrap(Expression expression) =>
        wrapper.Execute<Expression>(Expression.Call(typeof(WrappedProvider), nameof(Reveal), [expression.Type], expression));

    public IQueryable CreateQuery(Expression expression) => wrapper.CreateQuery(expression);

    public IQueryable<T> CreateQuery<T>(Expression expression) => wrapper.CreateQuery<T>(expression);

    public object? Execute(Expression expression) => wrapper.Execute(expression);

    public TResult Execute<TResult>(Expression expression) => wrapper.Execute<TResult>(expression);

    public TResult Execute<TResult>(Expression scalar, CancellationToken cancellationToken) =>
        inner.Execute<TResult>(Unwrap(scalar), cancellationToken);

    public DryadTable<T> Materialize<T>(Expression query, CancellationToken cancellationToken) =>
        inner.Materialize<T>(Unwrap(query), cancellationToken);

    public Task<TResult> ExecuteAsync<TResult>(Expression scalar, CancellationToken cancellationToken) =>
        inner.ExecuteAsync<TResult>(Unwrap(scalar), cancellationToken);

    public Task<DryadTable<T>> MaterializeAsync<T>(Expression query, CancellationToken cancellationToken) =>
        inner.MaterializeAsync<T>(Unwrap(query), cancellationToken);

    public DryadTable<T> GetTable<T>(string uri) => inner.GetTable<T>(uri);

    public JobStatus Write(DryadOutput output, CancellationToken cancellationToken) => inner.Write(output, cancellationToken);

    public IEnumerator<T> Enumerate<T>(Expression query, CancellationToken cancellationToken) =>
        inner.Enumerate<T>(Unwrap(query), cancellationToken);

    public string Explain(Expression query, ExplainFormat format) => inner.Explain(Unwrap(query), format);

    /// <summary>A closing operator that a context answers with the expression of its argument.</summary>
    private static Expression Reveal<T>(T query) =>
        throw new DryadPlanException(
            $"The provider that wraps the query of {query?.GetType().Name} runs it on the client. Call DryadNet's operators before wrapping it."
        );

    /// <summary>Follows the fields that hold queries and providers. No code of the wrapper's runs.</summary>
    private static IDryadProvider? HeldBy(IQueryProvider wrapper)
    {
        HashSet<object> seen = new(ReferenceEqualityComparer.Instance) { wrapper };
        for (var pending = new Queue<object>([wrapper]); pending.TryDequeue(out object? holder);)
        {
            if (holder is IDryadProvider ours)
            {
                return ours;
            }

            for (Type? level = holder.GetType(); level is not null; level = level.BaseType)
            {
                foreach (object? value in level.GetFields(Fields).Select(field => field.GetValue(holder)))
                {
                    if (value is (IQueryable or IQueryProvider) and not EnumerableQuery && seen.Add(value))
                    {
                        pending.Enqueue(value);
                    }
                }
            }
        }

        return null;
    }

    private static IDryadProvider? OwnerOf(Expression query)
    {
        while (query is MethodCallExpression { Object: null, Arguments: [var source, ..] })
        {
            query = source;
        }

        return (query as QueryRoot)?.Owner;
    }
}
