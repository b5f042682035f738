using System.Collections;
using System.Diagnostics.CodeAnalysis;
using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Planner.Compilation;
using DryadNet.Planner.Expressions;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Queries;

/// <summary>Rebuilds a query with <see cref="AnonymousTwins"/> in place of the emitted types.</summary>
internal sealed class TwinRewriter(IDryadProvider owner) : TreeVisitor
{
    private readonly Dictionary<Expression, Expression> _done = new(ReferenceEqualityComparer.Instance);

    public Expression Rewrite(Expression query)
    {
        try
        {
            return Visit(query);
        }
        catch (Exception error) when (error is ArgumentException or InvalidOperationException)
        {
            throw new DryadPlanException(
                $"The query uses a type that was emitted at run time in another way than by its properties. Use a declared class. {error.Message}",
                error
            );
        }
    }

    [return: NotNullIfNotNull(nameof(node))]
    public override Expression? Visit(Expression? node)
    {
        // A parameter, and a query that is used twice, must each stay one node.
        if (node is not null && _done.TryAdd(node, node))
        {
            _done[node] = QueryNodes.CapturedQuery(node) is { Provider: IDryadProvider } query ? Captured(node, query) : base.Visit(node);
        }

        return node is null ? null : _done[node];
    }

    protected override Expression VisitExtension(Expression node) =>
        node is QueryRoot root && AnonymousTwins.AreIn(root.ElementType)
            ? new QueryRoot(root.Owner, SourceOf(root), Twin(root.ElementType))
            : node;

    protected override Expression VisitParameter(ParameterExpression node) =>
        AnonymousTwins.AreIn(node.Type) ? Expression.Parameter(Twin(node.Type), node.Name) : node;

    protected override Expression VisitConstant(ConstantExpression node) =>
        AnonymousTwins.AreIn(node.Value?.GetType() ?? node.Type)
            ? Expression.Constant(TwinValues.ToTwin(node.Value), Twin(node.Type))
            : node;

    protected override Expression VisitDefault(DefaultExpression node) => Expression.Default(Twin(node.Type));

    protected override Expression VisitLambda<T>(Expression<T> node) =>
        Expression.Lambda(Twin(node.Type), Visit(node.Body), VisitAndConvert(node.Parameters, nameof(VisitLambda)));

    protected override Expression VisitMember(MemberExpression node) =>
        Expression.MakeMemberAccess(Visit(node.Expression), Twin(node.Member));

    protected override Expression VisitMethodCall(MethodCallExpression node) =>
        Expression.Call(Visit(node.Object), Twin(node.Method), Visit(node.Arguments));

    protected override Expression VisitUnary(UnaryExpression node) =>
        Expression.MakeUnary(node.NodeType, Visit(node.Operand), Twin(node.Type), Twin(node.Method));

    protected override Expression VisitBinary(BinaryExpression node) =>
        Expression.MakeBinary(
            node.NodeType,
            Visit(node.Left),
            Visit(node.Right),
            node.IsLiftedToNull,
            Twin(node.Method),
            (LambdaExpression?)Visit(node.Conversion)
        );

    protected override Expression VisitTypeBinary(TypeBinaryExpression node) =>
        node.NodeType == ExpressionType.TypeIs
            ? Expression.TypeIs(Visit(node.Expression), Twin(node.TypeOperand))
            : Expression.TypeEqual(Visit(node.Expression), Twin(node.TypeOperand));

    protected override Expression VisitConditional(ConditionalExpression node) =>
        Expression.Condition(Visit(node.Test), Visit(node.IfTrue), Visit(node.IfFalse), Twin(node.Type));

    protected override Expression VisitNewArray(NewArrayExpression node) =>
        node.NodeType == ExpressionType.NewArrayInit
            ? Expression.NewArrayInit(Twin(node.Type.GetElementType()!), Visit(node.Expressions))
            : Expression.NewArrayBounds(Twin(node.Type.GetElementType()!), Visit(node.Expressions));

    protected override Expression VisitNew(NewExpression node) =>
        AnonymousTwins.IsEmitted(node.Type) ? Anonymous(node, [])
        : node.Constructor is null ? Expression.New(Twin(node.Type))
        : Expression.New(Twin(node.Constructor), Visit(node.Arguments), node.Members?.Select(member => Twin(member)));

    protected override Expression VisitMemberInit(MemberInitExpression node) =>
        AnonymousTwins.IsEmitted(node.Type) ? Anonymous(node.NewExpression, node.Bindings) : base.VisitMemberInit(node);

    protected override MemberAssignment VisitMemberAssignment(MemberAssignment node) =>
        Expression.Bind(Twin(node.Member), Visit(node.Expression));

    private static Type Twin(Type type) => AnonymousTwins.Of(type);

    [return: NotNullIfNotNull(nameof(member))]
    private static T? Twin<T>(T? member)
        where T : MemberInfo
    {
        MemberInfo? twin = member;
        if (member?.DeclaringType is { } type && AnonymousTwins.AreIn(type))
        {
            twin = AnonymousTwins.IsEmitted(type)
                ? Twin(type).GetMember(member.Name).FirstOrDefault() ?? throw new ArgumentException($"It uses the member {member.Name}.")
                : Twin(type).GetMemberWithSameMetadataDefinitionAs(member);
        }

        if (member is MethodInfo { IsGenericMethod: true } method)
        {
            twin = ((MethodInfo)twin!).GetGenericMethodDefinition().MakeGenericMethod(Array.ConvertAll(method.GetGenericArguments(), Twin));
        }

        return (T?)twin;
    }

    /// <summary>A table that a job made holds twins already.</summary>
    private static object SourceOf(QueryRoot root) =>
        root.Source switch
        {
            CollectionSource collection => collection with
            {
                Items = Generics.Call<IEnumerable>(typeof(TwinValues), nameof(TwinValues.Each), [Twin(root.ElementType)], collection.Items),
            },
            DataSource when AnonymousTwins.AreIn(root.Source.GetType()) => throw new ArgumentException($"It is the record type of {root}."),
            var table => table,
        };

    private Expression Captured(Expression node, IQueryable query) =>
        Visit(query.Expression) is var twin && node.Type.IsInterface ? QueryNodes.Holding(owner.CreateQuery(twin), Twin(node.Type))
        : AnonymousTwins.AreIn(node.Type) ? QueryNodes.Holding(owner.CreateQuery(twin), twin.Type)
        : node;

    /// <summary>A twin has no setters, so its constructor gets all values.</summary>
    private NewExpression Anonymous(NewExpression creation, IEnumerable<MemberBinding> bindings)
    {
        Type twin = Twin(creation.Type);
        PropertyInfo[] properties = AnonymousTwins.PropertiesOf(twin);
        IEnumerable<Expression> values = properties.Select(
            (property, i) =>
                Visit(bindings.Cast<MemberAssignment>().LastOrDefault(binding => binding.Member.Name == property.Name)?.Expression)
                ?? Visit(creation.Arguments.ElementAtOrDefault(i))
                ?? Expression.Default(property.PropertyType)
        );
        return Expression.New(twin.GetConstructors()[0], values, properties);
    }
}
