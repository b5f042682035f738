using System.Linq.Expressions;

namespace DryadNet.Operators;

/// <summary>The leaf of a query's expression tree.</summary>
/// <param name="owner">The provider of the context that made it.</param>
/// <param name="source">A <see cref="CollectionSource"/>, a materialized table, or a data source of the storage layer.</param>
/// <param name="elementType">The type of its elements.</param>
internal sealed class QueryRoot(IDryadProvider owner, object source, Type elementType) : Expression
{
    public IDryadProvider Owner => owner;

    public object Source => source;

    public Type ElementType => elementType;

    public override ExpressionType NodeType => ExpressionType.Extension;

    public override Type Type { get; } = typeof(IQueryable<>).MakeGenericType(elementType);

    public override bool CanReduce => true;

    /// <summary>For a provider that compiles the tree, as <c>list.AsQueryable().Join(query, …)</c> does. The query is then enumerated.</summary>
    public override Expression Reduce() => Constant(owner.CreateQuery(this), Type);

    public override string ToString() => source.ToString() ?? "source";

    protected override Expression VisitChildren(ExpressionVisitor visitor) => this;
}

/// <summary>A collection on the client, enumerated once for each job that uses it.</summary>
internal sealed record CollectionSource(System.Collections.IEnumerable Items, int? Partitions)
{
    public override string ToString() => "From(collection)";
}
