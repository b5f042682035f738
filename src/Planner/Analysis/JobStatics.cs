using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// Reads the statics that a job's code can reach, and decides of each whether it travels, stays the worker's own, or is refused. Of an
/// object that cannot travel whole, such as settings that also hold an HttpClient, the members that the code reads are taken one by one.
/// </summary>
/// <param name="reach">Grows by the code that the values lead to.</param>
/// <param name="values">Walks the values.</param>
/// <param name="changes">All that the job's lambdas change.</param>
internal sealed class JobStatics(Reach reach, JobValues values, List<Change> changes)
{
    private const int MostSteps = 5;

    private static readonly TypeCache<Type[]> ReadByInitializer = new(type =>
    {
        var initializer = new Reach();
        initializer.Add(type.TypeInitializer);
        initializer.Complete();
        return [.. initializer.Statics.Select(field => field.DeclaringType!).Distinct()];
    });

    private readonly Dictionary<object, bool> _travels = new(ReferenceEqualityComparer.Instance);
    private readonly List<Found> _found = [];
    private string? _refusal;

    /// <summary>False if the initializer of its class throws, which the job then finds out if it comes to use the field.</summary>
    public static bool TryRead(FieldInfo field, out object? value)
    {
        try
        {
            value = field.GetValue(null);
            return true;
        }
        catch (Exception error) when (error is TargetInvocationException or TypeInitializationException)
        {
            value = null;
            return false;
        }
    }

    /// <summary>The value of a Lazy or a ThreadLocal, if it has been made.</summary>
    public static object? CreatedValue(object holder) =>
        holder.GetType().GetProperty("IsValueCreated")?.GetValue(holder) is false
            ? null
            : holder.GetType().GetProperty("Value")!.GetValue(holder);

    /// <summary>What workers must be given, each after the statics that its class's initializer reads.</summary>
    /// <param name="instances">Statics that the job's code need not read, but whose objects its rows may hold.</param>
    public List<StaticValue> Collect(IEnumerable<FieldInfo> instances)
    {
        foreach (FieldInfo field in instances)
        {
            if (TryRead(field, out object? value) && Travels(value))
            {
                reach.Add(field);
            }
        }

        // A value can lead to more code, which can read more statics, or more members of one.
        for (int methods = -1; methods != reach.Methods.Count + reach.Read.Count;)
        {
            reach.Complete();
            (methods, _refusal) = (reach.Methods.Count + reach.Read.Count, null);
            _found.Clear();
            foreach (FieldInfo field in reach.Statics.ToArray())
            {
                if (!field.FieldType.IsPointer && !field.FieldType.IsFunctionPointer && TryRead(field, out object? value))
                {
                    Examine(new StaticPlace(field), new Place(field), value, MostSteps);
                }
            }
        }

        return _refusal is null ? InOrder() : throw new DryadPlanException(_refusal);
    }

    private static bool IsLogger(object value) =>
        value is TextWriter and not StringWriter
        || value.GetType().GetInterfaces().Any(face => !face.IsOwn() && face.Name is "ILogger" or "ILoggerFactory" or "ILog")
        || (value is Delegate function && function.Method.ReturnType == typeof(void));

    /// <summary>Whether its class makes it from code alone, so that the worker's own is as good and may be better suited to its machine.</summary>
    private static bool IsMadeAnywhere(object value) =>
        value is Lock or Random
        || (TypeShape.Of(value.GetType()) is SequenceShape && !IsViewOfCollection(value))
        || (value is Delegate { Target: not ICollection } function && !function.Method.IsOwn())
        || (
            value.GetType() is { IsPublic: false } type
            && type.IsFramework()
            && TypeShape.Of(type) is ObjectShape
            && value is not (ICollection or IDisposable)
        );

    /// <summary>Whether it is a LINQ query over a collection, which the program may have filled since. Any other sequence may be endless.</summary>
    private static bool IsViewOfCollection(object? sequence) =>
        sequence is ICollection
        || (
            sequence?.GetType().GetField("_source", TypeFacts.DeclaredInstance) is { } source
            && IsViewOfCollection(source.GetValue(sequence))
        );

    /// <summary>Whether it has entries, other than locks and signals, which mean nothing in another process.</summary>
    private static bool HasEntries(object value) =>
        value switch
        {
            ICollection items => items.Count > 0
                && (value.GetType().GetElementType() ?? value.GetType().GenericTypeArguments.LastOrDefault())?.Namespace
                    != "System.Threading",
            _ => value.GetType().Name switch
            {
                "DataTable" or "DataSet" => true,
                "MemoryCache" => value.GetType().GetProperty("Count")?.GetValue(value) is > 0,
                _ => false,
            },
        };

    private bool Travels(object? value)
    {
        if (value is null || Frame.IsScalar(value.GetType()))
        {
            return true;
        }

        return _travels.TryGetValue(value, out bool known) ? known : _travels[value] = values.AddStatic(value);
    }

    private bool IsChanged(Place place) => changes.Exists(change => change.IsWrite && change.Target.IsWithin(place));

    private void Examine(StaticPlace place, Place path, object? value, int steps)
    {
        var root = (FieldInfo)path.Root;
        Type? type = value?.GetType();
        if (type is not null && StaticPlace.IsPerThreadHolder(type))
        {
            // The factory of a ThreadLocal lies in the initializer of its class, which is within reach already.
            if (CreatedValue(value!) is { } current)
            {
                Examine(new StaticPlace(type.GetProperty("Value")!, place, type), path, current, steps);
            }
        }
        else if (place.IsPerThread && type is not null && !Codec.IsImmutable(type) && IsScratch(place, path, type))
        {
            return;
        }
        else if (value is not null && place.Member is FieldInfo { IsInitOnly: true, IsStatic: true } && IsMadeAnywhere(value))
        {
            return;
        }
        else if (Travels(value))
        {
            _found.Add(new Found(root.DeclaringType!, new StaticValue(place, value)));
        }
        else if (steps > 0 && type!.DefinitionName() == "System.Lazy`1" && CreatedValue(value!) is { } created && created.GetType().IsOwn())
        {
            ExamineMembers(new StaticPlace(type!.GetProperty("Value")!, place, type), path.Then(null), created, steps);
        }
        else if (type!.DefinitionName() == "System.Lazy`1" && CreatedValue(value!) is { } handle && !WouldBeMissed(place, path, value!))
        {
            KeepOwn(new StaticPlace(type!.GetProperty("Value")!, place, type), path, handle);
        }
        else if (steps > 0 && type!.IsOwn() && !type!.IsValueType && TypeShape.Of(type) is ObjectShape)
        {
            ExamineMembers(place, path, value!, steps);
        }
        else if (!root.IsOwn() || place.IsPerThread)
        {
            return;
        }
        else if (!WouldBeMissed(place, path, value!))
        {
            KeepOwn(place, path, value!);
        }
        else if (IsLogger(value!))
        {
            if (place.Member is FieldInfo { FieldType: var declared } && WorkerLog.CanStandIn(declared))
            {
                _found.Add(new Found(root.DeclaringType!, new StaticValue(place, new WorkerLog(declared))));
            }
        }
        else
        {
            _refusal ??=
                $"The query's code reads the static '{place}', which the program has filled, and which cannot be sent to workers: "
                + $"{Shipping.Refusal(value)?.TrimEnd('.') ?? $"{type!.Display()} belongs to one process"}. "
                + "Keep the data that the code needs in a static of its own; or make the object in the field's initializer, so that each worker "
                + "has its own; or keep a WorkerLocal<T> in the field.";
        }
    }

    /// <summary>Leaves a handle to the worker's own code to make, unless that would lose what the program did to it afterwards.</summary>
    private void KeepOwn(StaticPlace place, Place path, object handle)
    {
        var root = (FieldInfo)path.Root;
        if (!root.IsOwn() || place.IsPerThread || IsLogger(handle))
        {
            return;
        }

        if (handle is CancellationTokenSource source)
        {
            values.Watch(source);
        }

        var settings = HandleSettings.Of(handle);
        if (HandleSetUp.Find(path.Field ?? root, handle.GetType(), settings is not null, reach) is { } outside)
        {
            _refusal ??=
                $"The query's code reads the static '{path}', which {LibraryMethods.Name(outside)} sets up. Each worker makes its own "
                + $"{handle.GetType().Display()}, and does not run that method. Set the object up in the field's initializer, or keep a "
                + "WorkerLocal<T> in the field.";
        }
        else if (settings is not null)
        {
            _found.Add(new Found(root.DeclaringType!, new StaticValue(place, settings)));
        }
    }

    private void ExamineMembers(StaticPlace place, Place path, object owner, int steps)
    {
        Type type = owner.GetType();
        FieldInfo[] read = Array.FindAll(type.InstanceFields(), field => reach.Read.Contains(field) && !field.FieldType.IsPointer);
        foreach (FieldInfo field in read)
        {
            Examine(new StaticPlace(field, place, type), path.Then(field), field.GetValue(owner), steps - 1);
        }

        if (read.Length == 0 && place.Member is FieldInfo { IsInitOnly: false } && !type.HasFinalizer())
        {
            _found.Add(
                new Found(((FieldInfo)path.Root).DeclaringType!, new StaticValue(place, RuntimeHelpers.GetUninitializedObject(type)))
            );
        }
    }

    /// <summary>Whether each thread keeps an object of its own there to work in, which the threads of a job must not share.</summary>
    private bool IsScratch(StaticPlace place, Place path, Type type) =>
        place.Owner?.Name != "AsyncLocal`1"
        && (
            !type.IsOwn()
            || IsChanged(path)
            || (place.Parent is null && reach.Written.Contains(path.Root))
            || (place.Owner?.Name == "ThreadLocal`1" && !TypeSurvey.Of(type).IsImmutable)
        );

    /// <summary>Whether a worker's own would lack what the client's has: only code outside the job can have put it there.</summary>
    private bool WouldBeMissed(StaticPlace place, Place path, object value) =>
        !reach.Written.Contains(path.Root)
        || value is CancellationTokenSource { IsCancellationRequested: true }
        || (value is Delegate && place.Member is FieldInfo { IsInitOnly: false })
        || (
            HasEntries(value)
            && !IsChanged(path)
            && !FillsMemoryCache(path, value)
            && !((FieldInfo)path.Root).IsKeptTo(reach.Methods.Contains)
        );

    private bool FillsMemoryCache(Place path, object value) =>
        value.GetType().Name == "MemoryCache"
        && !HandleSetUp.SetsEntries(path.Field ?? (FieldInfo)path.Root, reach)
        && reach.Methods.Any(method => !method.IsOwn() && method.Name is "GetOrCreate" or "GetOrCreateAsync" or "Set" or "CreateEntry");

    private List<StaticValue> InOrder()
    {
        List<StaticValue> ordered = [];
        HashSet<Type> visited = [];
        _found.ForEach(found => Visit(found.Owner));
        return ordered;

        void Visit(Type owner)
        {
            if (visited.Add(owner))
            {
                Array.ForEach(ReadByInitializer[owner], Visit);
                ordered.AddRange(_found.Where(found => found.Owner == owner).Select(found => found.Value));
            }
        }
    }

    private sealed record Found(Type Owner, StaticValue Value);
}
