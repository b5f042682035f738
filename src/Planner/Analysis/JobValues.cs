using System.Globalization;
using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>Walks a job's captured values and statics for the code that they lead to, and for the objects that need more than a copy.</summary>
internal sealed class JobValues
{
    /// <summary>How many of the objects within one static keep their identity.</summary>
    private const int MostSharedInstances = 10_000;

    /// <summary>A larger collection is more likely the program's data than a list of its well-known instances.</summary>
    private const int MostItemsOfUnreadStatic = 1000;

    private const int MostRowsLookedAt = 10_000;

    private static readonly TypeCache<bool> ComparesByReference = new(type =>
        type.IsOwn()
        && !type.IsValueType
        && (type.IsInterface || type.GetMethod(nameof(Equals), [typeof(object)])?.DeclaringType == typeof(object))
    );

    private static readonly TypeCache<FieldInfo[]> Holders = new(type =>
        [
            .. OwnCode
                .AssembliesAround(type)
                .SelectMany(OwnCode.TypesOf)
                .SelectMany(owner => owner.GetFields(TypeFacts.DeclaredStatic))
                .Where(field =>
                    field.IsInitOnly
                    && (
                        type.IsAssignableFrom(field.FieldType)
                        || field.FieldType.GetElementType() == type
                        || field.FieldType.GenericTypeArguments.Contains(type)
                    )
                ),
        ]
    );

    private readonly Reach _reach;
    private readonly HashSet<Type> _inRows;

    public JobValues(Reach reach, IEnumerable<Type> columns)
    {
        _reach = reach;
        _inRows =
        [
            .. columns
                .Where(type => !Effects.IsBuiltIn(type))
                .SelectMany(type => TypeSurvey.Of(type).Types)
                .Where(type => ComparesByReference[type]),
        ];
    }

    public HashSet<DryadCounter> Counters { get; } = [];

    public HashSet<CultureInfo> Cultures { get; } = new(ReferenceEqualityComparer.Instance);

    /// <summary>Those whose cancellation a worker would not see.</summary>
    public HashSet<CancellationToken> Tokens { get; } = [];

    public List<object> WorkerLocals { get; } = [];

    /// <summary>The static readonly fields whose objects the rows may hold. A later job may compare the rows with them.</summary>
    public IEnumerable<FieldInfo> InstancesForRows =>
        _inRows
            .SelectMany(type => Holders[type])
            .Where(holder => JobStatics.TryRead(holder, out object? value) && (holder.FieldType.IsOwn() || IsSmallCollection(value)));

    /// <summary>Whether it is a class of the program's with no equality of its own.</summary>
    public static bool HasOnlyIdentity(Type type) => ComparesByReference[type] && !type.IsAbstract && !type.IsSubclassOf(typeof(Delegate));

    /// <summary>Whether the program keeps instances of the class in static readonly fields, so that they arrive as themselves.</summary>
    public static bool HasSharedInstances(Type type) => Array.Exists(Holders[type], field => field.FieldType.IsOwn());

    public void AddCaptured(object? value)
    {
        if (value is not null && !Frame.IsScalar(value.GetType()))
        {
            Note(new ValueWalker(value, runsSequences: false, Visit));
        }
    }

    /// <summary>A source of which each worker makes its own.</summary>
    public void Watch(CancellationTokenSource source)
    {
        try
        {
            Tokens.Add(source.Token);
        }
        catch (ObjectDisposedException)
        {
            // Nobody can cancel it any more.
        }
    }

    /// <summary>Rows that hold delegates, or values declared as object, lead to code that their type does not tell of.</summary>
    public void AddRows(System.Collections.IEnumerable rows, Type element)
    {
        if (TypeSurvey.Of(element).Types.Any(type => type == typeof(object) || type.IsSubclassOf(typeof(Delegate))))
        {
            AddCaptured(rows.Cast<object?>().Take(MostRowsLookedAt).ToArray());
        }
    }

    /// <summary>Whether the value of a static can travel. If so, it and the objects in it that rows may hold become shared instances.</summary>
    public bool AddStatic(object value)
    {
        List<object> shared = [value];
        CancellationToken[] tokens = [.. Tokens];
        ValueWalker walker;
        try
        {
            walker = new ValueWalker(
                value,
                runsSequences: false,
                found =>
                {
                    Visit(found);
                    if (shared.Count <= MostSharedInstances && found.GetType().IsOwn() && _inRows.Any(type => type.IsInstanceOfType(found)))
                    {
                        shared.Add(found);
                    }
                },
                _inRows
            );
        }
        catch (InvalidOperationException)
        {
            // It is a cache, which another job is filling.
            return false;
        }

        Note(walker);
        bool hasParts = value is not ValueType && value.GetType().IsOwn() && TypeShape.Of(value.GetType()) is ObjectShape;
        if (walker.Refusal is not null || walker.Types.Any(type => HoldsResources(type) || (hasParts && Shipping.IsSentOnlyIfRead(type))))
        {
            Tokens.IntersectWith(tokens);
            return false;
        }

        shared.FindAll(SharedInstances.CanBe).ForEach(found => SharedInstances.Share(found));
        return true;
    }

    /// <summary>Whether it is a library's service, such as a MemoryCache, a Meter or a logger, whose fields only look like data.</summary>
    private static bool HoldsResources(Type type) =>
        type is { IsAbstract: false, IsValueType: false }
        && !type.IsOwn()
        && TypeShape.Of(type) is ObjectShape
        && (type.IsAssignableTo(typeof(IDisposable)) || (type.IsOfPackage() && type.Name.EndsWith("Logger", StringComparison.Ordinal)));

    private static bool IsSmallCollection(object? value) => value is System.Collections.ICollection { Count: <= MostItemsOfUnreadStatic };

    private void Note(ValueWalker walker)
    {
        foreach (Type type in walker.Types)
        {
            _reach.AddObject(type);
        }
    }

    private void Visit(object found)
    {
        switch (found)
        {
            case DryadCounter counter:
                Counters.Add(counter);
                break;
            case CultureInfo { IsReadOnly: true, Name.Length: > 0 } culture:
                Cultures.Add(culture);
                break;
            case CancellationToken { CanBeCanceled: true, IsCancellationRequested: false } token:
                Tokens.Add(token);
                break;
            case IWorkerLocal:
                WorkerLocals.Add(found);
                break;
            case MethodBase method:
                _reach.Add(method);
                break;
            case Type type when !type.Name.StartsWith('<'):
                _reach.AddObject(type);
                break;
        }
    }
}
