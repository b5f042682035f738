using System.Reflection;

namespace DryadNet.Planner;

/// <summary>
/// What is assumed of a method whose IL is not read. Its result is computed from its arguments, and it changes nothing, unless it is one
/// of .NET's own that are listed here.
/// </summary>
internal static class LibraryMethods
{
    public static Flow Call(Frame frame, MethodBase method, Flow[] arguments)
    {
        Type? owner = method.DeclaringType;
        bool isDotNet = owner?.Namespace?.StartsWith("System", StringComparison.Ordinal) == true;
        if (isDotNet && owner!.Name is "Monitor" or "Lock" or "ReaderWriterLockSlim" or "SemaphoreSlim" or "SpinLock")
        {
            frame.Locks = true;
            return Flow.None;
        }

        Flow inputs = All(frame, arguments);
        if (isDotNet && IsProcessHash(method, arguments))
        {
            string source = Name(method) + (frame.Method is { } caller && caller.Name[0] != '<' ? $" in {Name(caller)}" : "");
            return inputs.With(new Flow([], [new Place(new ProcessHash(source))]));
        }

        if (isDotNet && arguments.Length == 2 && method.Name is nameof(ReferenceEquals) or "Contains" or "IndexOf" or "ContainsKey")
        {
            frame.CompareReferences(owner == typeof(object) ? arguments[0] : frame.AddressOf(arguments[0], null), arguments[1], method);
        }

        Flow? item = isDotNet && GivesItem(method) ? frame.LoadPart(arguments[0], null, null) : null;
        ParameterInfo[] parameters = method.GetParameters();
        int first = arguments.Length - parameters.Length;
        for (int i = 0; i < arguments.Length && first >= 0; i++)
        {
            if ((i < first ? owner : parameters[i - first].ParameterType)?.IsSubclassOf(typeof(Delegate)) == true)
            {
                frame.Store(arguments[i], new Change(Place.Element, Flow.None, ChangeKind.Invoke, method, frame.Method));
            }
            else if (i >= first && parameters[i - first] is { IsOut: true, ParameterType.IsByRef: true })
            {
                frame.Store(arguments[i], item ?? inputs);
            }
        }

        if (isDotNet && Mutation(frame, method, arguments) is { } change)
        {
            bool isByReference = method.IsStatic && parameters[0].ParameterType.IsByRef;
            frame.Store(isByReference ? arguments[0] : frame.AddressOf(arguments[0], null), change);
        }
        else if (!method.IsStatic && arguments.Length > 1 && (method.IsConstructor || owner!.IsValueType))
        {
            // A struct such as HashCode or the builder of an interpolated string takes in what it is given.
            frame.Store(new Flow(Array.FindAll(frame.AddressOf(arguments[0], null).Is, place => place.IsLocal), []), inputs);
        }

        return item?.With(All(frame, arguments.AsSpan(1)))
            ?? (isDotNet && method.Name is "GetEnumerator" or "AsSpan" or "get_Values" ? arguments[0] : inputs);
    }

    /// <summary>As in <c>List&lt;Int32&gt;.Add</c>.</summary>
    public static string Name(MethodBase method) =>
        $"{method.DeclaringType!.Display()}.{(method.IsSpecialName && method.Name is [_, 'e', 't', '_', .. var property] ? property : method.Name)}";

    private static Flow All(Frame frame, ReadOnlySpan<Flow> arguments)
    {
        Flow all = Flow.None;
        foreach (Flow argument in arguments)
        {
            all = all.With(frame.Escaping(argument).Computed());
        }

        return all;
    }

    private static bool IsCollection(Type type) => type.Namespace!.StartsWith("System.Collections", StringComparison.Ordinal);

    private static bool GivesItem(MethodBase method) =>
        method.Name switch
        {
            "get_Item" or "get_Current" or "TryGetValue" or "GetValueOrDefault" or "GetOrAdd" or "Peek" or "Find" => IsCollection(
                method.DeclaringType!
            ) || method.DeclaringType!.Name == "Span`1",
            "First" or "FirstOrDefault" or "Single" or "SingleOrDefault" or "Last" or "ElementAt" => method.DeclaringType == typeof(Enumerable),
            "get_Value" => method.DeclaringType!.Name == "Lazy`1",
            _ => false,
        };

    /// <summary>The change that a known mutator makes to its first argument, or null.</summary>
    private static Change? Mutation(Frame frame, MethodBase method, Flow[] arguments)
    {
        (Type owner, string name) = (method.DeclaringType!, method.Name);
        bool StartsWithAny(params ReadOnlySpan<string> verbs)
        {
            foreach (string verb in verbs)
            {
                if (name.StartsWith(verb, StringComparison.Ordinal) || name.StartsWith($"Try{verb}", StringComparison.Ordinal))
                {
                    return true;
                }
            }

            return false;
        }

        bool isCollection = IsCollection(owner) && !owner.Name.Contains("Immutable", StringComparison.Ordinal);
        bool usesOldValue = owner.Name switch
        {
            "Random" => !method.IsStatic && name is not (".ctor" or "ToString"),
            "Interlocked" => name is "Increment" or "Decrement" or "Add" or "And" or "Or",
            "CollectionsMarshal" => name == "GetValueRefOrAddDefault",
            _ => isCollection && StartsWithAny("Dequeue", "Pop", "Take", "AddOrUpdate", "Update"),
        };
        bool changes =
            usesOldValue
            || owner.Name switch
            {
                "Interlocked" => name is "Exchange" or "CompareExchange",
                "Volatile" => name == "Write",
                "StringBuilder" => StartsWithAny("Append", "Insert", "Remove", "Replace", "Clear", "set_"),
                "Array" => name is "Sort" or "Reverse" or "Fill" or "Clear" or "Resize" or "SetValue",
                _ => isCollection
                    && (
                        StartsWithAny("Add", "Insert", "Remove", "Clear", "Push", "Enqueue", "Sort", "Reverse", "Set", "set_Item")
                        || name.EndsWith("With", StringComparison.Ordinal)
                    ),
            };
        if (!changes || arguments.Length == 0)
        {
            return null;
        }

        ChangeKind kind =
            owner == typeof(Random) ? ChangeKind.Draw
            : isCollection && arguments.Length == 3 && name is "set_Item" or "Add" or "TryAdd" && (owner.Name.Contains("Dictionary", StringComparison.Ordinal) || method.IsStatic)
                ? ChangeKind.Entry
            : ChangeKind.Store;
        Flow value = All(frame, arguments.AsSpan(usesOldValue ? 0 : 1));
        return new Change(Place.Element, usesOldValue ? value.With(new Flow([], Array.FindAll(arguments[0].Is, place => !place.IsLocal))) : value, kind, method, frame.Method)
        {
            IsThreadSafe = owner.Namespace == "System.Collections.Concurrent",
        };
    }

    private static bool IsProcessHash(MethodBase method, Flow[] arguments)
    {
        Type owner = method.DeclaringType!;
        if (owner == typeof(HashCode) || method.Name != nameof(GetHashCode))
        {
            return owner == typeof(HashCode) && method.Name is nameof(HashCode.Combine) or nameof(HashCode.ToHashCode);
        }

        Type? hashed =
            method.GetParameters() is [var given, ..] && owner != typeof(string) ? given.ParameterType
            : owner == typeof(object) || owner == typeof(ValueType) ? arguments[0].Type
            : owner;
        hashed = hashed?.IsByRef == true ? hashed.GetElementType() : hashed;
        hashed = hashed is null ? null : Nullable.GetUnderlyingType(hashed) ?? hashed;
        return !(
            hashed is { IsPrimitive: true } or { IsEnum: true }
            || hashed is { Namespace: "System", Name: "Decimal" or "Guid" or "DateTime" or "DateTimeOffset" or "TimeSpan" or "DateOnly" or "TimeOnly" }
        );
    }
}
