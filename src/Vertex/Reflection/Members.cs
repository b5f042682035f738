using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;

namespace DryadNet.Vertex;

/// <summary>Tells from IL whether an accessor or constructor only moves values to or from fields.</summary>
internal static class Members
{
    private static readonly TypeCache<ConcurrentDictionary<MethodBase, FieldInfo[]?>> Known = new(_ => new());

    /// <summary>The instance or static field that a getter returns, if that is all it does and it cannot be overridden.</summary>
    public static FieldInfo? TrivialGetter(PropertyInfo property) =>
        IsFixed(property, property.GetMethod) ? Remember(property.GetMethod!, ReadGetter)?[0] : null;

    /// <summary>A field itself, or the one that a property only reads.</summary>
    public static FieldInfo? FieldOf(MemberInfo member) => member as FieldInfo ?? TrivialGetter((PropertyInfo)member);

    /// <summary>The field that a setter stores its value in, if that is all it does and it cannot be overridden.</summary>
    public static FieldInfo? TrivialSetter(PropertyInfo property) =>
        IsFixed(property, property.SetMethod) ? Remember(property.SetMethod!, ReadSetter)?[0] : null;

    /// <summary>
    /// The field of each parameter, if the constructor only stores each argument in a field of its own, itself or through a trivial
    /// setter or base constructor. Other fields may be given constants, so they need not hold their default.
    /// </summary>
    public static FieldInfo[]? TrivialConstructor(ConstructorInfo constructor) =>
        constructor.IsStatic ? null : Remember(constructor, ReadConstructor);

    private static bool IsFixed(PropertyInfo property, MethodInfo? accessor) =>
        accessor != null && property.GetIndexParameters().Length == 0 && IsFixed(accessor);

    private static bool IsFixed(MethodInfo method) => !method.IsVirtual || method.IsFinal || method.DeclaringType!.IsSealed;

    private static FieldInfo[]? Remember(MethodBase method, Func<MethodBase, FieldInfo[]?> read) =>
        Known[method.ReflectedType!].GetOrAdd(method, read);

    private static FieldInfo[]? ReadGetter(MethodBase getter)
    {
        FieldInfo? field = Essence(getter) switch
        {
            [var self, var load] when !getter.IsStatic && self.Is(OpCodes.Ldarg, 0) && load.Code == OpCodes.Ldfld => load.Field(getter),
            [var load] when getter.IsStatic && load.Code == OpCodes.Ldsfld => load.Field(getter),
            _ => null,
        };
        return field?.FieldType == ((MethodInfo)getter).ReturnType ? [field] : null;
    }

    private static FieldInfo[]? ReadSetter(MethodBase setter)
    {
        FieldInfo? field = Essence(setter) switch
        {
            [var self, var value, var store]
                when !setter.IsStatic && self.Is(OpCodes.Ldarg, 0) && value.Is(OpCodes.Ldarg, 1) && store.Code == OpCodes.Stfld =>
                store.Field(setter),
            [var value, var store] when setter.IsStatic && value.Is(OpCodes.Ldarg, 0) && store.Code == OpCodes.Stsfld => store.Field(
                setter
            ),
            _ => null,
        };
        return field != null && setter.GetParameters() is [var only] && field.FieldType == only.ParameterType ? [field] : null;
    }

    private static FieldInfo[]? ReadConstructor(MethodBase constructor)
    {
        if (Stores(constructor) is not { } stores || constructor.DeclaringType!.HasFinalizer())
        {
            return null;
        }

        ParameterInfo[] parameters = constructor.GetParameters();
        var fields = new FieldInfo[parameters.Length];
        for (int i = 0; i < fields.Length; i++)
        {
            if (
                stores.Where(store => store.Value == i + 1).ToArray() is not [var only]
                || only.Key.FieldType != parameters[i].ParameterType
            )
            {
                return null;
            }

            fields[i] = only.Key;
        }

        return fields;
    }

    /// <summary>What each field that a constructor sets ends up with: the number of an argument, or 0 for a constant.</summary>
    private static Dictionary<FieldInfo, int>? Stores(MethodBase constructor)
    {
        if (constructor.DeclaringType == typeof(object))
        {
            return [];
        }

        if (Essence(constructor) is not { } body)
        {
            return null;
        }

        Dictionary<FieldInfo, int> stores = [];
        for (int at = 0; at < body.Count; at++)
        {
            if (!body[at++].Is(OpCodes.Ldarg, 0))
            {
                return null;
            }

            List<int> values = [0];
            for (; at < body.Count && (IsConstant(body[at]) || (body[at].Code == OpCodes.Ldarg && body[at].Operand > 0)); at++)
            {
                values.Add(IsConstant(body[at]) ? 0 : body[at].Operand);
                at += IsConstant(body[at]) && at + 1 < body.Count && body[at + 1].Code == OpCodes.Conv_I8 ? 1 : 0;
            }

            Instruction last = at < body.Count ? body[at] : default;
            if (last.Code == OpCodes.Stfld && values.Count == 2)
            {
                stores[last.Field(constructor)] = values[1];
            }
            else if (
                last.IsCall
                && values.Count == 2
                && last.Method(constructor) is MethodInfo { IsStatic: false } setter
                && IsFixed(setter)
                && ReadSetter(setter) is [var stored]
            )
            {
                stores[stored] = values[1];
            }
            else if (last.Code == OpCodes.Ldflda && values.Count == 1 && at + 1 < body.Count && body[++at].Code == OpCodes.Initobj)
            {
                stores[last.Field(constructor)] = 0;
            }
            else if (
                last.IsCall
                && last.Method(constructor) is ConstructorInfo other
                && other != constructor
                && other.GetParameters().Length == values.Count - 1
                && Stores(other) is { } inherited
            )
            {
                foreach ((FieldInfo field, int argument) in inherited)
                {
                    stores[field] = values[argument];
                }
            }
            else if (values.Count != 1 || !(last.Code == OpCodes.Pop || (last.Code == OpCodes.Initobj && stores.Count == 0)))
            {
                // F# loads and drops `this` after the base constructor, and Visual Basic clears a struct first.
                return null;
            }
        }

        return stores;
    }

    private static bool IsConstant(Instruction instruction) =>
        instruction.Code == OpCodes.Ldnull
        || instruction.Code == OpCodes.Ldstr
        || instruction.Code.Name!.StartsWith("ldc.", StringComparison.Ordinal);

    /// <summary>
    /// A body without its final ret and what debug builds add: nops, jumps to the next instruction and a local for the result.
    /// </summary>
    private static List<Instruction>? Essence(MethodBase method)
    {
        if (method.MethodImplementationFlags.HasFlag(MethodImplAttributes.Synchronized) || Instruction.Decode(method) is not { } all)
        {
            return null;
        }

        List<Instruction> body =
        [
            .. all.Where((one, i) => one.Code != OpCodes.Nop && !(i + 1 < all.Count && one.Is(OpCodes.Br, all[i + 1].Offset))),
        ];
        return body switch
        {
            [.., var store, var load, var end]
                when end.Code == OpCodes.Ret && store.Code == OpCodes.Stloc && load.Is(OpCodes.Ldloc, store.Operand) => body[..^3],
            [.., var end] when end.Code == OpCodes.Ret => body[..^1],
            _ => null,
        };
    }
}
