using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// What is assumed of a method whose IL is not read. Its result is computed from its arguments, and it changes nothing, unless it is one
/// of .NET's own that are listed here or in <see cref="Mutators"/>.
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

        if (owner is { IsArray: true } && !method.IsConstructor)
        {
            return ArrayAccess(frame, method, arguments);
        }

        Flow inputs = frame.All(arguments);
        if (isDotNet && owner!.Name is "File" or "Directory" or "StreamReader" or "FileStream")
        {
            // What a file holds does not depend on the folder that each worker keeps it in.
            inputs = inputs.WithoutProcessValues();
        }

        if (isDotNet && RemedyForProcessValue(method, arguments) is { } remedy)
        {
            string source = Name(method) + (frame.Method is { } caller && caller.Name[0] != '<' ? $" in {Name(caller)}" : "");
            return inputs.With(new Flow([], [new Place(new ProcessValue(source, remedy))]));
        }

        if (isDotNet && arguments.Length > 0)
        {
            NoteComparison(frame, method, arguments);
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

        if (isDotNet)
        {
            Mutators.Apply(frame, method, arguments);
        }

        if (!method.IsStatic && arguments.Length > 1 && (method.IsConstructor || owner!.IsValueType))
        {
            // A struct such as HashCode or the builder of an interpolated string takes in what it is given.
            frame.Store(new Flow(Array.FindAll(Frame.AddressOf(arguments[0], null).Is, place => place.IsLocal), []), inputs);
        }

        return item?.With(frame.All(arguments.AsSpan(1)))
            ?? (
                isDotNet && IsView(method) ? arguments[0]
                : owner == typeof(Enumerable) && KeepsItems(method)
                    ? inputs.With(frame.NewSequence(frame.LoadPart(arguments[0], null, null)))
                : inputs
            );
    }

    /// <summary>As in <c>List&lt;Int32&gt;.Add</c>.</summary>
    public static string Name(MethodBase method) =>
        $"{method.DeclaringType!.Display()}.{(method.IsSpecialName && method.Name is [_, 'e', 't', '_', .. var property] ? property : method.Name)}";

    /// <summary>An array of several dimensions has methods in place of instructions.</summary>
    private static Flow ArrayAccess(Frame frame, MethodBase method, Flow[] arguments)
    {
        Flow item = Frame.AddressOf(arguments[0], null).With(frame.All(arguments.AsSpan(1)));
        if (method.Name == "Set")
        {
            frame.Store(item, arguments[^1].With(item.Computed()));
        }

        return method.Name == "Get" ? frame.LoadAt(item, null) : Frame.Addressed(item);
    }

    private static void NoteComparison(Frame frame, MethodBase method, Flow[] arguments)
    {
        Type owner = method.DeclaringType!;
        switch (method.Name)
        {
            case nameof(ReferenceEquals) or nameof(Equals) when owner == typeof(object):
                frame.CompareReferences(arguments[0], arguments[1], method);
                break;
            case "Contains" or "IndexOf" or "ContainsKey" or "ContainsValue" when arguments.Length == 2:
            case "TryGetValue" or "GetValueOrDefault" or "get_Item" when arguments.Length > 1:
                frame.CompareReferences(Frame.AddressOf(arguments[0], null), arguments[1], method);
                break;
            case "Overlaps"
            or "SetEquals"
            or "IsSubsetOf"
            or "IsSupersetOf"
            or "Intersect"
            or "Except"
            or "SequenceEqual" when arguments.Length == 2:
            case "Distinct" or "ToHashSet" when arguments.Length == 1:
                Type? item = (method.IsGenericMethod ? method.GetGenericArguments() : owner.GenericTypeArguments).FirstOrDefault();
                frame.CompareReferences(frame.LoadPart(arguments[0], null, item), frame.LoadPart(arguments[^1], null, item), method);
                break;
        }
    }

    /// <summary>Whether what it returns has the very items of its first argument, so that changing one changes the other.</summary>
    private static bool IsView(MethodBase method) =>
        method.Name is "GetEnumerator" or "AsSpan" or "get_Values" or "get_Writer"
        || (method.Name == "op_Implicit" && method.DeclaringType!.Name is "Span`1" or "ReadOnlySpan`1")
        || method is { Name: "get_Rows", DeclaringType.Name: "DataTable" };

    private static bool KeepsItems(MethodBase method) =>
        method.Name
            is "Where"
                or "OrderBy"
                or "OrderByDescending"
                or "ThenBy"
                or "Skip"
                or "Take"
                or "OfType"
                or "Reverse"
                or "ToList"
                or "ToArray";

    private static bool GivesItem(MethodBase method) =>
        method.Name switch
        {
            "get_Item" or "get_Current" or "TryGetValue" or "GetValueOrDefault" or "GetOrAdd" or "Peek" or "Find" => Mutators.IsCollection(
                method.DeclaringType!
            )
                || method.DeclaringType!.Name == "Span`1",
            "First" or "FirstOrDefault" or "Single" or "SingleOrDefault" or "Last" or "ElementAt" => method.DeclaringType
                == typeof(Enumerable),
            "get_Value" => method.DeclaringType!.Name == "Lazy`1",
            _ => false,
        };

    /// <summary>Null unless what it returns differs from one process to the next.</summary>
    private static string? RemedyForProcessValue(MethodBase method, Flow[] arguments) =>
        (method.DeclaringType!.Name, method.Name) switch
        {

            ("Environment", "GetCommandLineArgs" or "get_CommandLine" or "get_CurrentDirectory")
            or
            ("Directory", "GetCurrentDirectory")
            or ("Activity", "GetBaggageItem" or "get_Baggage" or "get_TraceId" or "get_Id") =>
                "Read it into a variable or a static before the query.",
            ("Path", "GetFullPath") when arguments.Length == 1 => "Pass the folder that the path is relative to as a second argument.",
            _ when IsProcessHash(method, arguments) =>
                "Use DryadHash.Of(value), which is the same everywhere. It takes a tuple of several values, and a seed.",
            _ => null,
        };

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
            || hashed
                is
            {
                Namespace: "System",
                Name: "Decimal" or "Guid" or "DateTime" or "DateTimeOffset" or "TimeSpan" or "DateOnly" or "TimeOnly"
            }
        );
    }
}
