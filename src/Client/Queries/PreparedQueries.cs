using System.Linq.Expressions;
using DryadNet.Operators;
using DryadNet.Planner.Compilation;
using DryadNet.Planner.CSharp;
using DryadNet.Vertex;

namespace DryadNet.Queries;

/// <summary>The queries of one job as the planner takes them, and the way back from their results to the program's types.</summary>
/// <param name="Provider">The context's provider.</param>
/// <param name="Queries">In the order that they were given.</param>
/// <param name="HasTwins">Whether they have <see cref="AnonymousTwins"/> in place of emitted types.</param>
/// <param name="Name">What Named calls them. Different names are joined with commas.</param>
internal sealed record PreparedQueries(QueryProvider Provider, Expression[] Queries, bool HasTwins, string? Name)
{
    /// <summary>The first, and usually the only one.</summary>
    public NamedQuery Query => new(Queries[0], Name);

    public static PreparedQueries Of(QueryProvider provider, params Expression[] queries)
    {
        QuerySize.Check(queries);
        try
        {
            return Rewrite(provider, queries);
        }
        catch (InsufficientExecutionStackException)
        {
            return LargeStack.Run(() => Rewrite(provider, queries));
        }
    }

    public static DryadTable<T> GetTable<T>(QueryProvider provider, string uri) =>
        AnonymousTwins.AreIn(typeof(T)) ? WithTwin<T, DryadTable<T>>(nameof(GetTwins), provider, uri) : provider.GetTable<T>(uri);

    public T Execute<T>(CancellationToken token) =>
        HasTwins ? WithTwin<T, T>(nameof(ExecuteTwin), Provider, Query, token) : Provider.Execute<T>(Query, token);

    public IEnumerator<T> Enumerate<T>(CancellationToken token) =>
        HasTwins ? WithTwin<T, IEnumerator<T>>(nameof(EnumerateTwins), Provider, Query, token) : Provider.Enumerate<T>(Query, token);

    public DryadTable<T> Materialize<T>(CancellationToken token) =>
        AnonymousTwins.AreIn(typeof(T))
            ? WithTwin<T, DryadTable<T>>(nameof(MaterializeTwins), Provider, Query, token)
            : Provider.Materialize<T>(Query, token);

    public Task<T> StartExecute<T>(CancellationToken token) =>
        HasTwins ? Task.FromResult(Execute<T>(token)) : Provider.StartExecute<T>(Query, token);

    public Task<DryadTable<T>> StartMaterialize<T>(CancellationToken token) =>
        AnonymousTwins.AreIn(typeof(T)) ? Task.FromResult(Materialize<T>(token)) : Provider.StartMaterialize<T>(Query, token);

    /// <summary>The outputs that the queries came from, with the prepared queries.</summary>
    public DryadOutput[] For(IEnumerable<DryadOutput> outputs) =>
        [
            .. outputs.Zip(
                Queries,
                (output, query) =>
                    output.From(
                        Generics.New<IQueryable>(typeof(DryadQuery<>), [AnonymousTwins.Of(output.Source.ElementType)], Provider, query)
                    )
            ),
        ];

    private static PreparedQueries Rewrite(QueryProvider provider, Expression[] queries)
    {
        var normalizer = new QueryNormalizer(provider);
        var normal = new Expression[queries.Length];
        List<string> names = [];
        for (int i = 0; i < queries.Length; i++)
        {
            normal[i] = normalizer.Normalize(queries[i]);
            if (normalizer.TakeName() is { } found && !names.Contains(found))
            {
                names.Add(found);
            }
        }

        string? name = names.Count == 0 ? null : string.Join(", ", names);
        return normalizer.HasEmittedTypes
            ? new(provider, Array.ConvertAll(normal, new TwinRewriter(provider).Rewrite), HasTwins: true, name)
            : new(provider, normal, HasTwins: false, name);
    }

    private static TResult WithTwin<T, TResult>(string method, params object[] arguments) =>
        Generics.Call<TResult>(typeof(PreparedQueries), method, [typeof(T), AnonymousTwins.Of(typeof(T))], arguments);

    private static TwinTable<T, TTwin> GetTwins<T, TTwin>(QueryProvider provider, string uri) => new(provider.GetTable<TTwin>(uri));

    private static T ExecuteTwin<T, TTwin>(QueryProvider provider, NamedQuery scalar, CancellationToken token) =>
        TwinValues.ToOriginal<T>(provider.Execute<TTwin>(scalar, token));

    private static TwinTable<T, TTwin> MaterializeTwins<T, TTwin>(QueryProvider provider, NamedQuery query, CancellationToken token) =>
        new(provider.Materialize<TTwin>(query, token));

    private static IEnumerator<T> EnumerateTwins<T, TTwin>(QueryProvider provider, NamedQuery query, CancellationToken token)
    {
        using IEnumerator<TTwin> twins = provider.Enumerate<TTwin>(query, token);
        while (twins.MoveNext())
        {
            yield return TwinValues.ToOriginal<T>(twins.Current);
        }
    }
}

/// <summary>A prepared query, and the name that was taken out of it, if it had one.</summary>
internal sealed record NamedQuery(Expression Expression, string? Name);
